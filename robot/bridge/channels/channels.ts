// SKELETON: to be replaced by its owner, who lands the declaration types first.
import type { BridgeContext } from "../context.ts";
import type { Teleop } from "../teleop/teleop.ts";

export type ChannelDeclarations = Record<string, unknown>;

export type Ports<C extends ChannelDeclarations> = { [Name in keyof C]: unknown };

export interface ChannelOptions<C extends ChannelDeclarations> {
  channels?: C;
  layout?: unknown;
}

export interface Channels<C extends ChannelDeclarations = ChannelDeclarations> {
  ports: Ports<C>;
  /** Declares a channel while the bridge runs. */
  add(name: string, declaration: unknown): unknown;
  close(): Promise<void>;
}

export function startChannels<C extends ChannelDeclarations>(
  _context: BridgeContext,
  _teleop: Teleop,
  _options: ChannelOptions<C>,
): Channels<C> {
  return { ports: {} as Ports<C>, add: () => ({}), close: async () => {} };
}
