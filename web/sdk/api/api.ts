import type { RobotContext } from "../context.ts";
import type { Api } from "./types.ts";

export type { Api };

export function startApi(_context: RobotContext): Api {
  return {} as Api;
}
