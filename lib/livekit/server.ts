// SKELETON: to be replaced by its owner.
import type { Secrets } from "../access/secrets.ts";
import type { Log } from "../log/log.ts";

export interface LiveKitOptions {
  stateDir: string;
  secrets: Secrets;
  /** The hub's --host. */
  host: string | undefined;
  /** Pick free ports, as --port 0 asks. */
  freePorts: boolean;
  log: Log;
}

/** Starts LiveKit as a supervised child. `url` is its private HTTP address. */
export async function startLiveKit(
  _options: LiveKitOptions,
): Promise<{ url: string; close(): Promise<void> }> {
  throw new Error("LiveKit is not wired yet: use --no-rtc");
}
