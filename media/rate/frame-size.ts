import { type Size, sizeWithin } from "../video/images.ts";

const SCALES = [1, 0.75, 0.5, 0.375, 0.25];
const MIN_SIDE = 128;
/** With fewer bits for each pixel of a frame, a smaller picture looks better than a blocky one. */
const BITS_PER_PIXEL = 0.1;
/** A camera keeps its full size from this share of its owner's `max_bitrate`, however low that is. */
const FULL_SIZE_SHARE = 0.75;
/** A new size costs a keyframe, so it falls only when the bits are short by this factor, and rises only after a wait. */
const SHORTFALL = 1.35;
const RISE_AFTER_MS = 1200;

export function scaled(size: Size, scale: number): Size {
  const side = Math.max(scale * Math.max(size.width, size.height), MIN_SIDE);
  return sizeWithin(size, { maxWidth: side, maxHeight: side });
}

/** Chooses the size at which H.264 looks best for the bits that a frame gets. */
export class FrameSize {
  #scale = 1;
  #rising: { sinceMs: number; scale: number } | undefined;

  get reduced(): boolean {
    return this.#scale < 1;
  }

  /** A still scene that leaves its bits unused keeps its size. */
  choose(full: Size, bits: number, maxBits: number, usesBits: boolean, nowMs: number): Size {
    const needed = (scale: number): number =>
      scale * Math.min(BITS_PER_PIXEL * full.width * full.height * scale, FULL_SIZE_SHARE * maxBits);
    const fitting = (given: number): number =>
      SCALES.find((scale) => needed(scale) <= given) ?? Math.min(...SCALES);
    if (usesBits && fitting(bits * SHORTFALL) < this.#scale) this.#scale = fitting(bits);
    const scale = Math.min(fitting(bits), this.#rising?.scale ?? 1);
    this.#rising = scale > this.#scale ? { sinceMs: this.#rising?.sinceMs ?? nowMs, scale } : undefined;
    if (this.#rising && nowMs - this.#rising.sinceMs >= RISE_AFTER_MS)
      [this.#scale, this.#rising] = [fitting(bits), undefined];
    return scaled(full, this.#scale);
  }
}
