/** The statistics by which LeRobot normalises a feature. */

const QUANTILES = { q01: 0.01, q10: 0.1, q50: 0.5, q90: 0.9, q99: 0.99 };
const NAMES = ["min", "max", "mean", "std", ...Object.keys(QUANTILES)];
const LEVELS = 256;
/** A prime, so that the sampled pixels form no columns. */
const PIXEL_STEP = 13;

export type Stats = Record<string, number[] | number[][][]>;
type Summary = Record<string, number>;

/** `values` rise, and each stands for `weightAt(index)` samples. */
function summarise(values: ArrayLike<number>, weightAt: (index: number) => number): Summary {
  const sum = (term: (value: number) => number): number => {
    let total = 0;
    for (let index = 0; index < values.length; index++)
      total += weightAt(index) * term(values[index] as number);
    return total;
  };
  const count = sum(() => 1);
  const mean = sum((value) => value) / count;
  const atRank = (rank: number): number => {
    let index = 0;
    for (let below = weightAt(0); below <= rank; below += weightAt(index)) index++;
    return values[index] as number;
  };
  const quantile = (share: number): number => {
    const rank = share * (count - 1);
    const [low, high] = [atRank(Math.floor(rank)), atRank(Math.ceil(rank))];
    return low + (high - low) * (rank % 1);
  };
  return {
    min: quantile(0),
    max: quantile(1),
    mean,
    std: Math.sqrt(sum((value) => (value - mean) ** 2) / count),
    ...Object.fromEntries(Object.entries(QUANTILES).map(([name, share]) => [name, quantile(share)])),
  };
}

/** Of one or more rows of equal length. */
export function vectorStats(rows: number[][]): Stats {
  const columns = (rows[0] as number[]).map((_, column) =>
    summarise(Float64Array.from(rows, (row) => row[column] as number).sort(), () => 1),
  );
  const entries = NAMES.map((name) => [name, columns.map((summary) => summary[name])]);
  return { ...Object.fromEntries(entries), count: [rows.length] };
}

/** Counts the levels of red, green and blue in a camera's pictures. */
export class PixelCounts {
  readonly #counts = new Float64Array(3 * LEVELS);
  #frames = 0;

  addPicture(rgb: Uint8Array, times: number): void {
    const counts = this.#counts;
    for (let pixel = 0; pixel < rgb.length; pixel += 3 * PIXEL_STEP)
      for (let colour = 0; colour < 3; colour++) {
        const at = colour * LEVELS + (rgb[pixel + colour] as number);
        counts[at] = (counts[at] as number) + times;
      }
    this.#frames += times;
  }

  add(other: PixelCounts): void {
    this.#counts.set(this.#counts.map((count, at) => count + (other.#counts[at] as number)));
    this.#frames += other.#frames;
  }

  /** From 0 to 1, with the shape (3, 1, 1). */
  get stats(): Stats {
    const levels = Array.from({ length: LEVELS }, (_, level) => level / (LEVELS - 1));
    const colours = [0, 1, 2].map((colour) =>
      summarise(levels, (level) => this.#counts[colour * LEVELS + level] as number),
    );
    const entries = NAMES.map((name) => [name, colours.map((summary) => [[summary[name]]])]);
    return { ...Object.fromEntries(entries), count: [this.#frames] };
  }
}
