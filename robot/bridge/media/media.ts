import { Value } from "../../../lib/async/value.ts";
import type { Channels } from "../channels/channels.ts";
import type { BridgeContext } from "../context.ts";
import type { Camera, Media, MediaOptions } from "./types.ts";

export type { Media, MediaOptions };

export function startMedia<Name extends string>(
  _context: BridgeContext,
  _channels: Pick<Channels, "add">,
  options: MediaOptions<Name>,
): Media<Name> {
  const addCamera = (name: string): Camera => ({ name, options: {}, watched: new Value(false), send() {} });
  const cameras = Object.fromEntries(
    Object.keys(options.cameras ?? {}).map((name) => [name, addCamera(name)]),
  );
  return { cameras: cameras as Record<Name, Camera>, addCamera, close: async () => {} };
}
