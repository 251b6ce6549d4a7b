import type { StoredQuality } from "../codec/messages.ts";
import { type Size, sizeWithin } from "./images.ts";
import type { Caps } from "./picture.ts";
import { type EncodedFrame, Rendition } from "./rendition.ts";

/** A seek decodes at most this much. */
const KEY_INTERVAL_MS = 5000;
/** A camera's own H.264 is asked for a keyframe after this long without one, and encoded again if none comes. */
const CAMERA_KEY_WAIT_MS = 12_000;
/** The encoder's constant quality decides a frame's size. This cap is far above it. */
const MAX_BITS_PER_FRAME = 8_000_000;

export type StoredFrame = Omit<EncodedFrame, "timestamp">;

/** A camera's H.264 for a disk: every picture at full size and constant quality, whatever any link does. */
export class StoredRendition extends Rendition {
  override readonly stored: StoredQuality;
  readonly #onFrame: (frame: StoredFrame) => void;
  #lastKeyMs: number | undefined;
  #keyIsDue = false;

  /** The first frame is a keyframe. */
  constructor(quality: StoredQuality, caps: Required<Caps>, onFrame: (frame: StoredFrame) => void) {
    super({ small: false, jpeg: false }, caps);
    this.stored = quality;
    this.#onFrame = onFrame;
  }

  override requestKeyframe(): void {
    this.#keyIsDue = true;
  }

  override wantsKey(nowMs: number): boolean {
    return this.#keyIsDue || nowMs - (this.#lastKeyMs ?? nowMs) >= CAMERA_KEY_WAIT_MS;
  }

  /** Called only for pictures that are encoded here, so a camera's own H.264 keeps its own keyframes. */
  override frameBits(_cameraHz: number, nowMs: number): number {
    if (nowMs - (this.#lastKeyMs ?? -Infinity) >= KEY_INTERVAL_MS) this.requestKeyframe();
    return MAX_BITS_PER_FRAME;
  }

  override sizeFor(camera: Size): Size {
    return sizeWithin(camera, this.caps);
  }

  override send({ data, key, width, height, captureMs }: StoredFrame, nowMs: number): void {
    if (key) [this.#lastKeyMs, this.#keyIsDue] = [nowMs, false];
    if (this.#lastKeyMs !== undefined) this.#onFrame({ data, key, width, height, captureMs });
  }
}
