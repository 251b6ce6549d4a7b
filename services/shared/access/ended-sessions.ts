import { timestampMs } from "@bufbuild/protobuf/wkt";
import { AuthService, type WatchEndedResponse } from "../../../protocol/gen/reins/v1/auth_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { redial } from "../../../protocol/rpc/redial.ts";
import { Value } from "../../../util/async/value.ts";
import type { ServiceContext } from "../service.ts";

const REDIAL_MS = 250;
/** Far longer than a lease or a timed move can outlast its session, with room for clocks that differ. */
const STOP_GRACE_MS = 5 * 60_000;

/** Whether the session has not expired, or so lately that it may still stop a robot. */
export function mayStillStop(session: Session): boolean {
  return Date.now() < lastStopMs(session);
}

function lastStopMs({ expireTime }: Session): number {
  return expireTime ? timestampMs(expireTime) + STOP_GRACE_MS : Number.POSITIVE_INFINITY;
}

/** A service's copy of the ended sessions. Adding one costs the same however many there are. */
export class EndedSessions {
  /** Rises with every change. It is 0 until session-auth has first sent the whole list. */
  readonly revision = new Value(0);
  /** By id, until when its token could be used. */
  readonly #usableUntilMs = new Map<string, number>();
  #sizeAfterSweep = 0;

  has(id: string): boolean {
    return this.#usableUntilMs.has(id);
  }

  add({ sessions, more }: Pick<WatchEndedResponse, "sessions" | "more">): void {
    for (const session of sessions) this.#usableUntilMs.set(session.id, lastStopMs(session));
    if (more) return;
    if (this.#usableUntilMs.size > 2 * this.#sizeAfterSweep) this.#sweep();
    this.revision.set(this.revision.get() + 1);
  }

  #sweep(): void {
    const nowMs = Date.now();
    for (const [id, untilMs] of this.#usableUntilMs) if (untilMs <= nowMs) this.#usableUntilMs.delete(id);
    this.#sizeAfterSweep = this.#usableUntilMs.size;
  }
}

export function followEndedSessions({ peers, signal, log }: ServiceContext): EndedSessions {
  const ended = new EndedSessions();
  redial({ signal, delayMs: REDIAL_MS }, async () => {
    for await (const page of peers.client(AuthService, { robot: "" }).watchEnded({}, { signal }))
      ended.add(page);
  }).catch((error: Error) =>
    log.error(`session-auth refuses this service; do they share secrets.json? ${error.message}`),
  );
  return ended;
}
