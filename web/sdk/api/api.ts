// SKELETON: to be replaced by its owner.
import type { RobotContext } from "../context.ts";

export type Api = object;

export function startApi(_context: RobotContext): Api {
  return {};
}
