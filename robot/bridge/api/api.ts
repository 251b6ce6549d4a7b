// SKELETON: to be replaced by its owner.
import type { BridgeContext } from "../context.ts";
import type { Teleop } from "../teleop/teleop.ts";

export interface ApiOptions {
  /** Each daemon's unix socket, by the daemon's name. */
  sockets: Record<string, string>;
}

export async function startApi(
  _context: BridgeContext,
  _teleop: Teleop,
  _options: ApiOptions | undefined,
): Promise<{ close(): Promise<void> }> {
  return { close: async () => {} };
}
