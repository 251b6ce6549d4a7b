// SKELETON: to be replaced by its owner.
import type { RobotContext } from "../context.ts";
import type { Media } from "../media/media.ts";

export type Drive = object;

export function startDrive(_context: RobotContext, _media: Media): Drive {
  return {};
}
