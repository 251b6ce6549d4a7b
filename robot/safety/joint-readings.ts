import type { Axis } from "../../protocol/drive/streams.ts";

/** An older reading no longer says where a joint is. */
export const MAX_READING_AGE_MS = 500;

export interface Reading {
  position: number;
  atMs: number;
}

/** The newest measured position of each joint that a stream names. Several publishers may each report some. */
export class JointReadings {
  readonly #names: readonly string[];
  readonly #readings = new Map<string, Reading>();

  constructor(names: readonly string[]) {
    this.#names = names;
  }

  report(positions: Readonly<Record<string, number>>, nowMs: number): void {
    for (const name of this.#names) {
      const position = positions[name] as number;
      if (Number.isFinite(position)) this.#readings.set(name, { position, atMs: nowMs });
    }
  }

  /** The first of these joints with no recent reading. */
  missing(axes: readonly Axis[], nowMs: number): Axis | undefined {
    return axes.find(({ name }) => {
      const reading = this.#readings.get(name);
      return !reading || nowMs - reading.atMs > MAX_READING_AGE_MS;
    });
  }

  /** The newest reading, however old, of a joint that `missing` has passed before. */
  of({ name }: Axis): Reading {
    return this.#readings.get(name) as Reading;
  }
}
