import type { Voxels } from "../../../sdk/index.ts";

/** Even a browser with no graphics chip draws this many at once, so the first frame holds no command up. */
const FIRST_BUDGET = 40_000;
const MIN_BUDGET = 5000;
/** Above a frame of a 30 Hz screen. The next finer level costs about four times as much. */
export const QUICK_FRAME_MS = 40;
export const SLOW_FRAME_MS = 80;
/** After a slow frame, no finer level is tried for this long. */
export const HOLD_MS = 10_000;
const MAX_LEVELS = 5;

/**
 * Chooses how coarsely to draw a cloud. A slow frame takes the processor from the picture and the commands, so
 * a weak machine gets larger voxels, and a strong one has them all after a few frames.
 */
export class Detail {
  /** From the cloud itself to the coarsest that was needed. */
  #levels: Voxels[] = [];
  #budget = FIRST_BUDGET;
  #heldUntilMs = 0;

  set cloud(cloud: Voxels) {
    this.#levels = [cloud];
  }

  get drawn(): Voxels | undefined {
    for (let level = 0; ; level++) {
      const voxels = this.#levels[level];
      if (!voxels || voxels.n <= this.#budget || level === MAX_LEVELS - 1) return voxels;
      this.#levels[level + 1] ??= merged(voxels);
    }
  }

  noteFrame(costMs: number, nowMs: number): void {
    const { drawn } = this;
    if (!drawn) return;
    const finer = this.#levels[this.#levels.indexOf(drawn) - 1];
    if (costMs > SLOW_FRAME_MS) {
      this.#budget = Math.max(MIN_BUDGET, drawn.n * 0.7);
      this.#heldUntilMs = nowMs + HOLD_MS;
    } else if (finer && costMs < QUICK_FRAME_MS && nowMs >= this.#heldUntilMs) {
      // With room for the next cloud to be a little larger.
      this.#budget = finer.n * 1.25;
    }
  }
}

/**
 * Voxels of twice the side, one wherever any was, so that no obstacle vanishes. They come chunk by
 * chunk, so remembering one chunk's worth of cells finds the repeats.
 */
function merged({ centres, res }: Voxels): Voxels {
  const side = 2 * res;
  const seen = new Float64Array(3 * 16 ** 3).fill(Number.NaN);
  const kept = new Float32Array(centres.length);
  let length = 0;
  for (let at = 0; at < centres.length; at += 3) {
    const x = Math.floor((centres[at] as number) / side);
    const y = Math.floor((centres[at + 1] as number) / side);
    const z = Math.floor((centres[at + 2] as number) / side);
    const slot = 3 * ((x & 15) | ((y & 15) << 4) | ((z & 15) << 8));
    if (seen[slot] === x && seen[slot + 1] === y && seen[slot + 2] === z) continue;
    seen[slot] = x;
    seen[slot + 1] = y;
    seen[slot + 2] = z;
    kept[length++] = (x + 0.5) * side;
    kept[length++] = (y + 0.5) * side;
    kept[length++] = (z + 0.5) * side;
  }
  return { res: side, n: length / 3, centres: kept.slice(0, length) };
}
