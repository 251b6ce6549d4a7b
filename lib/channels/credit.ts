import type { Clock } from "../clock/monotonic.ts";

/** A receiver gives credit back after this much, which is well inside the least window. */
export const CREDIT_EVERY_BYTES = 4 << 10;
export const CREDIT_EVERY_BATCHES = 16;

/** An eighth of a second at 1 Mbit/s. */
const MIN_WINDOW_BYTES = 16 << 10;
const MAX_WINDOW_BYTES = 4 << 20;
/** Above 1, so that the window grows until the link is full. */
const GAIN = 1.5;
const MARGIN_MS = 50;
const MAX_ROUND_TRIP_MS = 1000;

/**
 * How many bytes may be on their way. The window is a little more than the receiver has read in the
 * last round trip, so socket buffers hold about the same short time on any link.
 */
export class Credit {
  readonly #now: Clock;
  readonly #unread: { bytes: number; sentMs: number; unqueued: boolean }[] = [];
  readonly #read: { bytes: number; atMs: number }[] = [];
  #unreadBytes = 0;
  #readBytes = 0;
  #roundTripMs = 0;

  constructor(now: Clock) {
    this.#now = now;
  }

  /** The most that the next batch may hold. Less than a window, so that the link is not idle while credit returns. */
  available(): number {
    const sinceMs = this.#now() - this.#roundTripMs - MARGIN_MS;
    while (this.#read[0] && this.#read[0].atMs < sinceMs) this.#readBytes -= this.#read.shift()?.bytes ?? 0;
    const window = Math.min(Math.max(GAIN * this.#readBytes, MIN_WINDOW_BYTES), MAX_WINDOW_BYTES);
    return Math.floor(Math.min(window - this.#unreadBytes, window * 0.75));
  }

  spend(bytes: number): void {
    this.#unreadBytes += bytes;
    this.#unread.push({ bytes, sentMs: this.#now(), unqueued: this.#unreadBytes <= MIN_WINDOW_BYTES });
  }

  /** The receiver has read this many more batches. */
  restore(batches: number): void {
    const read = this.#unread.splice(0, batches);
    const last = read.at(-1);
    if (!last) return;
    const atMs = this.#now();
    const bytes = read.reduce((sum, batch) => sum + batch.bytes, 0);
    this.#unreadBytes -= bytes;
    this.#readBytes += bytes;
    this.#read.push({ bytes, atMs });
    // Time spent behind our own bytes is not the link's, and must not widen the window.
    const limitMs = last.unqueued ? MAX_ROUND_TRIP_MS : this.#roundTripMs;
    this.#roundTripMs = Math.min(atMs - last.sentMs, limitMs);
  }
}
