import type { Channels } from "../channels/channels.ts";
import type { RobotContext } from "../context.ts";
import type { Media, MediaOptions } from "./types.ts";

export type { Media, MediaOptions };

export function startMedia(_context: RobotContext, _channels: Channels, _options: MediaOptions): Media {
  return { shown: () => undefined } as Media;
}
