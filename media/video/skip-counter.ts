/** Far more than wait in a working encoder. Older pictures count as skipped. */
const MAX_PENDING = 1024;

/** Counts the pictures of a camera that became no frame, as when the encoder cannot keep up. */
export class SkipCounter {
  /** The capture times of the pictures that have not become a frame yet, oldest first. */
  #pending: number[] = [];
  #overflow = 0;
  #lastFrameMs: number | undefined;

  picture(captureMs: number): void {
    // A camera's own H.264 is a frame before it is a picture.
    if (captureMs <= (this.#lastFrameMs ?? -Infinity)) return;
    if (this.#pending.push(captureMs) <= MAX_PENDING) return;
    this.#pending.shift();
    this.#overflow++;
  }

  /** How many pictures were skipped since the last frame. Those before the first waited for the encoder to start. */
  frame(captureMs: number): number {
    const skipped = this.#overflow + this.#pending.filter((ms) => ms < captureMs).length;
    const isFirst = this.#lastFrameMs === undefined;
    this.#pending = this.#pending.filter((ms) => ms > captureMs);
    [this.#overflow, this.#lastFrameMs] = [0, captureMs];
    return isFirst ? 0 : skipped;
  }
}
