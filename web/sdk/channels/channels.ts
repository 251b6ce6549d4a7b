// SKELETON: to be replaced by its owner.
import type { RobotContext } from "../context.ts";

export type Channels = object;

export function startChannels(_context: RobotContext): Channels {
  return {};
}
