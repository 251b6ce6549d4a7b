import type { Stamp } from "../../protocol/gen/reins/v1/camera_pb.ts";
import { TICKS_PER_MS } from "../../protocol/video/timestamp.ts";

/** Half a minute at 30 Hz. */
const KEPT_FRAMES = 1024;

/** Gives one stream's frames their timestamps, and remembers them so that a receiver can have its own confirmed. */
export class Stamps {
  /** Capture times, by the low 32 bits of the timestamp. */
  readonly #sent = new Map<number, number>();
  #timestamp = -1;
  #captureMs = -Infinity;

  /**
   * A repeated picture gets the next tick, since a receiver shows each timestamp once. One from before the last
   * gets none: a timestamp cannot go back, so it would pass for newer than it is.
   */
  next(captureMs: number): number | undefined {
    if (Math.floor(captureMs) < this.#captureMs) return undefined;
    this.#captureMs = Math.floor(captureMs);
    this.#timestamp = Math.max(this.#captureMs * TICKS_PER_MS, this.#timestamp + 1);
    this.#sent.set(this.#timestamp >>> 0, this.#captureMs);
    if (this.#sent.size > KEPT_FRAMES) this.#sent.delete(this.#sent.keys().next().value as number);
    return this.#timestamp;
  }

  /** The verdict on the last of these. All must be known, since a shifted one could match another frame's by chance. */
  check(received: number[]): Pick<Stamp, "timestamp" | "captureMs"> | undefined {
    const timestamp = received.at(-1);
    if (timestamp === undefined) return undefined;
    const known = received.every((each) => this.#sent.has(each));
    return { timestamp, captureMs: known ? this.#sent.get(timestamp) : undefined };
  }
}
