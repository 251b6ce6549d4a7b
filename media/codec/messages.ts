/** What goes between a CodecProcess and its child: two lengths, a JSON head, and bytes. */

export const LENGTHS_BYTES = 8;

/** For a recording: "compact" takes about a tenth of JPEG's bytes, and "full" looks like the camera's picture. */
export type StoredQuality = "compact" | "full";

export interface EncodeSettings {
  /** Each number is one H.264 stream. A new size starts it again, with a keyframe. */
  stream: number;
  width: number;
  height: number;
  /** What this frame may take. It can change at every frame. */
  bits: number;
  key: boolean;
  stored?: StoredQuality;
}

/** `format` is one of ffmpeg's decoders, such as mjpeg or h264, or of its pixel formats, which alone need a size. */
export interface LoadSettings {
  format: string;
  width?: number;
  height?: number;
  captureMs: number;
  /** For H.264. */
  key?: boolean;
}

export type Request =
  | ({ op: "load" } & LoadSettings)
  | ({ op: "encode" } & EncodeSettings)
  | { op: "rgb"; width: number; height: number }
  | { op: "describe" }
  | { op: "close"; stream: number };

export interface Reply {
  /** The picture that the process holds. A decoder may have given none yet. */
  picture?: { width: number; height: number; captureMs: number };
  error?: string;
  /** This machine cannot do it, however often it is tried. */
  unavailable?: boolean;
}

/** What goes before a message's bytes. */
export function messageHead(head: Request | Reply, dataBytes: number): Buffer {
  const buffer = Buffer.from(" ".repeat(LENGTHS_BYTES) + JSON.stringify(head));
  buffer.writeUInt32LE(buffer.length - LENGTHS_BYTES, 0);
  buffer.writeUInt32LE(dataBytes, 4);
  return buffer;
}
