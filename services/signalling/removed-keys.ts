import { RoomServiceClient } from "livekit-server-sdk";
import { LIVEKIT_KEY } from "../../protocol/access/secrets.ts";
import { pause, within } from "../../util/async/lifetime.ts";
import { retry } from "../../util/async/retry.ts";
import { follow } from "../../util/async/value.ts";
import { hasLostKey } from "../shared/access/robot-tickets.ts";
import type { ServiceContext } from "../shared/service.ts";

const REQUEST_TIMEOUT_S = 3;
/** Longer than a router takes to see the same change in the auth file. */
const SECOND_PASS_MS = 2000;

/**
 * Removes from every room the robot's participants whose key has gone: at start, and whenever a key goes. The router
 * keeps them from coming back.
 */
export function evictRemovedKeys(context: ServiceContext, livekitUrl: string): void {
  const livekit = new RoomServiceClient(livekitUrl, LIVEKIT_KEY, context.secrets.livekit, {
    requestTimeout: REQUEST_TIMEOUT_S,
  });
  const sweep = async (): Promise<void> => {
    // A key that this replica has yet to read from Valkey is not a lost one.
    await context.keyring.catchUp();
    for (const { name: robot } of await livekit.listRooms()) {
      for (const { identity, attributes } of await livekit.listParticipants(robot)) {
        if (hasLostKey(context, robot, identity, attributes))
          await livekit.removeParticipant(robot, identity);
      }
    }
  };
  let known: ReadonlySet<string> | undefined;
  let running: AbortController | undefined;
  follow(context.keyring.ids, context.signal, (ids) => {
    const noneRemoved = known?.isSubsetOf(ids);
    known = ids;
    if (noneRemoved) return;
    running?.abort();
    const run = within(context.signal);
    running = run;
    void retry({ signal: run.signal, delayMs: SECOND_PASS_MS }, async () => {
      await sweep();
      await pause(SECOND_PASS_MS, run.signal);
      if (!run.signal.aborted) await sweep();
      run.abort();
    });
  });
}
