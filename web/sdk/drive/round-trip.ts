/** At 30 commands a second, this measures round trips of up to 8 s. */
const MAX_REMEMBERED = 256;
/** An odd count, so that the median is one of the samples. */
const SAMPLES = 9;

/** The time from a command to the robot and back, as the median of the last few. */
export class RoundTrip {
  readonly #sentMs = new Map<number, number>();
  #samples: number[] = [];

  get ms(): number | undefined {
    return this.#samples.toSorted((a, b) => a - b)[this.#samples.length >> 1];
  }

  /** Sequence numbers rise by one. */
  sent(sequence: number, nowMs: number): void {
    this.#sentMs.set(sequence, nowMs);
    this.#sentMs.delete(sequence - MAX_REMEMBERED);
  }

  /** `heldMs` is how long the robot had the command before it answered. */
  answered(sequence: number, heldMs: number, nowMs: number): void {
    const sentMs = this.#sentMs.get(sequence);
    if (sentMs === undefined) return;
    this.#sentMs.delete(sequence);
    this.#samples = [...this.#samples, Math.max(0, nowMs - sentMs - heldMs)].slice(-SAMPLES);
  }
}
