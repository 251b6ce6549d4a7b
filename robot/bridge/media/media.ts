// SKELETON: to be replaced by its owner, who lands the camera types first.
import type { Channels } from "../channels/channels.ts";
import type { BridgeContext } from "../context.ts";

export interface CameraOptions {
  maxHz?: number;
}

export interface Camera {
  send(picture: unknown): void;
}

export interface MediaOptions<Name extends string> {
  cameras?: Record<Name, CameraOptions>;
}

export interface Media<Name extends string = string> {
  cameras: Record<Name, Camera>;
  /** Declares a camera while the bridge runs. */
  addCamera(name: string, options?: CameraOptions): Camera;
  close(): Promise<void>;
}

export function startMedia<Name extends string>(
  _context: BridgeContext,
  _channels: Pick<Channels, "add">,
  _options: MediaOptions<Name>,
): Media<Name> {
  return { cameras: {} as Record<Name, Camera>, addCamera: () => ({ send() {} }), close: async () => {} };
}
