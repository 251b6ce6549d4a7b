/** A wall clock that is centuries off must leave room to count. */
const MAX_CLOCK_SECONDS = 4e9;

/**
 * The number of a new run of the bridge. The wall clock carries the count over a lost file, and the
 * stored number carries it over a wall clock that has gone back.
 */
export function nextRun(storedRun: number, wallMs: number): number {
  return Math.max(storedRun + 1, Math.min(Math.floor(wallMs / 1000), MAX_CLOCK_SECONDS));
}

/** A generation's upper half is its run, so it is above all of earlier runs. */
export function firstGeneration(run: number): bigint {
  return BigInt(run) << 32n;
}
