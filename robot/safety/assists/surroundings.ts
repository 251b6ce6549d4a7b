/** Reduces a scan or a cloud of any size to what the obstacle guard needs. */
import type { Point } from "../../../protocol/drive/arc.ts";
import { distanceTo, type Footprint, reachOf } from "../../../protocol/drive/footprint.ts";

/** The nearest point in each half degree is kept. At 2 m they are under 2 cm apart. */
const BEARINGS = 720;
/** What the sensor sees is judged in sectors of 10°, so that a thin post or a few lost beams blind nothing. */
const SECTORS = 36;

/** One reading of one sensor, in the base's frame at the time that it was taken. */
export interface Surroundings {
  /** x and y of each obstacle. None is on the robot. */
  points: readonly number[];
  /** Where the sensor is. */
  sensor: Point;
  /** 1 for each sector round the sensor in which it saw past the robot. */
  seen: Uint8Array;
  /** How far it sees. */
  rangeM: number;
}

function slotOf(x: number, y: number, slots: number): number {
  return Math.floor((Math.atan2(y, x) / (2 * Math.PI) + 1) * slots) % slots;
}

/** Whether the sensor sees in the direction of a point. */
export function seesToward({ sensor, seen }: Surroundings, { x, y }: Point): boolean {
  return seen[slotOf(x - sensor.x, y - sensor.y, SECTORS)] === 1;
}

/** Takes a reading's points one by one, in the base's frame. */
export class SurroundingsBuilder {
  readonly #footprint: Footprint;
  readonly #reachSquared: number;
  readonly #sensor: Point;
  readonly #seen = new Uint8Array(SECTORS);
  readonly #nearestSquared = new Float64Array(BEARINGS).fill(Number.POSITIVE_INFINITY);
  readonly #points = new Float64Array(2 * BEARINGS);

  constructor(footprint: Footprint, sensor: Point) {
    this.#footprint = footprint;
    this.#reachSquared = reachOf(footprint) ** 2;
    this.#sensor = sensor;
  }

  /** A point that is no obstacle, such as the floor or the end of a beam that met nothing, only shows what is seen. */
  add(x: number, y: number, isObstacle: boolean): void {
    // Stryker disable next-line ArithmeticOperator: a smaller value only costs time.
    const fromOrigin = x ** 2 + y ** 2;
    if (!Number.isFinite(fromOrigin)) return;
    // Stryker disable next-line ConditionalExpression,EqualityOperator: the first test only saves time.
    if (fromOrigin <= this.#reachSquared && distanceTo(this.#footprint, x, y) <= 0) return;
    const awayX = x - this.#sensor.x;
    const awayY = y - this.#sensor.y;
    const bearing = slotOf(awayX, awayY, BEARINGS);
    this.#seen[Math.floor((bearing * SECTORS) / BEARINGS)] = 1;
    const squared = awayX ** 2 + awayY ** 2;
    // Stryker disable next-line EqualityOperator: of two points as near, either will do.
    if (!isObstacle || squared >= (this.#nearestSquared[bearing] as number)) return;
    this.#nearestSquared[bearing] = squared;
    this.#points[2 * bearing] = x;
    this.#points[2 * bearing + 1] = y;
  }

  build(rangeM: number): Surroundings {
    const points: number[] = [];
    this.#nearestSquared.forEach((squared, bearing) => {
      if (Number.isFinite(squared))
        points.push(this.#points[2 * bearing] as number, this.#points[2 * bearing + 1] as number);
    });
    return { points, sensor: this.#sensor, seen: this.#seen, rangeM };
  }
}
