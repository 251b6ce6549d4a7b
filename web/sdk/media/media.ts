// SKELETON: to be replaced by its owner.
import type { Channels } from "../channels/channels.ts";
import type { RobotContext } from "../context.ts";

export type MediaOptions = object;

export interface Media {
  /** The frame that is on the screen now, of the largest visible camera: what a drive command carries. */
  shown(): { camera: string; captureMs: number } | undefined;
}

export function startMedia(_context: RobotContext, _channels: Channels, _options: MediaOptions): Media {
  return { shown: () => undefined };
}
