import { timestampMs } from "@bufbuild/protobuf/wkt";
import { AuthService } from "../../../protocol/gen/reins/v1/auth_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { redial } from "../../../protocol/rpc/redial.ts";
import { Value } from "../../../util/async/value.ts";
import type { ServiceContext } from "../service.ts";

const REDIAL_MS = 250;
/** Far longer than a lease or a timed move can outlast its session, with room for clocks that differ. */
const STOP_GRACE_MS = 5 * 60_000;

/** Whether the session has not expired, or so lately that it may still stop a robot. */
export function mayStillStop({ expireTime }: Session): boolean {
  return !expireTime || Date.now() < timestampMs(expireTime) + STOP_GRACE_MS;
}

/** A service's copy of the ended sessions, by id: undefined until session-auth has first answered. */
export function followEndedSessions({
  peers,
  signal,
  log,
}: ServiceContext): Value<Map<string, Session> | undefined> {
  const ended = new Value<Map<string, Session> | undefined>(undefined);
  redial({ signal, delayMs: REDIAL_MS }, async () => {
    for await (const { sessions } of peers.client(AuthService, { robot: "" }).watchEnded({}, { signal })) {
      const all = [...(ended.get()?.values() ?? []), ...sessions].filter(mayStillStop);
      ended.set(new Map(all.map((session) => [session.id, session])));
    }
  }).catch((error: Error) =>
    log.error(`session-auth refuses this service; do they share secrets.json? ${error.message}`),
  );
  return ended;
}
