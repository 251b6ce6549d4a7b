import { metresBetween, nearestLongitude, type Position } from "./geo.ts";

const MAX_POINTS = 2000;
const MIN_STEP_M = 0.5;

/** Where a robot has been. Its longitudes run on across the antimeridian, and it has a gap where there was no fix. */
export class Trail {
  #points: (Position & { starts: boolean })[] = [];
  #broken = true;

  add({ latitude, longitude }: Position): void {
    const last = this.#points.at(-1);
    const point = {
      latitude,
      longitude: nearestLongitude(longitude, last?.longitude ?? 0),
      starts: this.#broken,
    };
    if (last && metresBetween(last, point) < MIN_STEP_M) return;
    this.#broken = false;
    this.#points.push(point);
    if (this.#points.length > MAX_POINTS) this.#points.shift();
  }

  /** The way to the next position is not known. */
  interrupt(): void {
    this.#broken = true;
  }

  lines(): Position[][] {
    const lines: Position[][] = [];
    for (const { starts, ...point } of this.#points) {
      if (starts || lines.length === 0) lines.push([]);
      lines.at(-1)?.push(point);
    }
    return lines;
  }
}
