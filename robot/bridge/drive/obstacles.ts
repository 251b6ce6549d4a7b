/** Turns scans and clouds into the safety core's surroundings, without holding up its loop. */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Point } from "../../../protocol/drive/arc.ts";
import { type Footprint, footprintOf, reachOf } from "../../../protocol/drive/footprint.ts";
import type { Pose3d } from "../../../protocol/encodings/scene.ts";
import type { Clock } from "../../../util/clock.ts";
import type { ObstacleSettings } from "../../safety/assists/settings.ts";
import { SurroundingsBuilder } from "../../safety/assists/surroundings.ts";
import type { Event } from "../../safety/events.ts";
import type { DriveSettings } from "../../safety/settings.ts";

/** About a millisecond's worth. */
const POINTS_PER_TURN = 8192;
/** Four times a 1280 × 720 depth camera's. */
const MAX_POINTS = 4_000_000;
const MAX_SENSORS = 8;
const AT_ORIGIN: Pose3d = [0, 0, 0, 0, 0, 0, 1];
/** A frame further outside the robot is no sensor's, but the world's. Such a cloud is seen from the base. */
const MAX_OVERHANG_M = 1;

interface ScanReading {
  angleMin: number;
  angleIncrement: number;
  rangeMin: number;
  rangeMax: number;
  /** In m. 0, infinity and anything above `rangeMax` met nothing. NaN saw nothing. */
  ranges: ArrayLike<number>;
}

export type ObstacleReading = (
  | ScanReading
  | { /** x, y, z of each point in turn. */ points: ArrayLike<number> }
) & {
  /** The sensor on the base, as [x, y, z, qx, qy, qz, qw]. Left out, the reading is in the base's frame. */
  mount?: Pose3d;
  /** Tells several sensors apart. */
  name?: string;
  /** When it was taken, on the clock of `monotonicMs`. Left out, it is now. */
  captureMs?: number;
};

export class ObstacleReadings {
  readonly #settings: DriveSettings;
  readonly #now: Clock;
  readonly #step: (event: Event) => void;
  /** Every sensor so far, and whether a reading of its is being worked through. */
  readonly #busy = new Map<string, boolean>();

  constructor(settings: DriveSettings, now: Clock, step: (event: Event) => void) {
    this.#settings = settings;
    this.#now = now;
    this.#step = step;
  }

  /** Throws for a reading that cannot be used. One that comes while its sensor's last is unfinished is dropped. */
  take(reading: ObstacleReading): Promise<void> {
    const { footprint, obstacles } = this.#settings;
    const { name = "" } = reading;
    if (!footprint || !obstacles) throw new Error("the obstacle guard is off: set drive.obstacles");
    check(reading);
    if (!this.#busy.has(name) && this.#busy.size >= MAX_SENSORS)
      throw new Error(`the obstacle guard takes at most ${MAX_SENSORS} sensors`);
    return this.#busy.get(name)
      ? Promise.resolve()
      : this.#reduce(name, reading, footprintOf(footprint), obstacles);
  }

  async #reduce(
    sensor: string,
    reading: ObstacleReading,
    footprint: Footprint,
    heights: ObstacleSettings,
  ): Promise<void> {
    const { captureMs: takenMs = this.#now(), mount = AT_ORIGIN } = reading;
    const [x, y] = mount;
    const viewpoint: Point =
      Math.hypot(x, y) > reachOf(footprint) + MAX_OVERHANG_M ? { x: 0, y: 0 } : { x, y };
    const builder = new SurroundingsBuilder(footprint, viewpoint);
    // A zero usually means no return, but a lidar that gives nothing else is covered or broken.
    const isBlind = "ranges" in reading && !Array.prototype.some.call(reading.ranges, Boolean);
    const count = isBlind ? 0 : countOf(reading);
    this.#busy.set(sensor, true);
    for (let first = 0; first < count; first += POINTS_PER_TURN) {
      if (first > 0) await nextTurn();
      const slice = { first, end: Math.min(count, first + POINTS_PER_TURN), builder, mount };
      if ("ranges" in reading) addBeams(reading, slice);
      else addPoints(reading.points, heights, slice);
    }
    this.#busy.set(sensor, false);
    const surroundings = builder.build("ranges" in reading ? reading.rangeMax : Number.POSITIVE_INFINITY);
    this.#step({ kind: "surroundings", sensor, surroundings, takenMs });
  }
}

function countOf(reading: ObstacleReading): number {
  return "ranges" in reading ? reading.ranges?.length : reading.points?.length / 3;
}

function check(reading: ObstacleReading): void {
  const { mount = AT_ORIGIN, captureMs = 0 } = reading;
  const count = countOf(reading);
  if (!Number.isInteger(count)) throw new Error("give a scan's ranges, or points as x, y, z of each in turn");
  if (count > MAX_POINTS) throw new Error(`a reading has at most ${MAX_POINTS} points, not ${count}`);
  if (
    mount.length !== 7 ||
    !mount.every(Number.isFinite) ||
    Math.abs(Math.hypot(...mount.slice(3)) - 1) > 0.01
  )
    throw new Error("a mount is [x, y, z, qx, qy, qz, qw], with a quaternion of length 1");
  if (!Number.isFinite(captureMs)) throw new Error(`a reading's time is a number, not ${captureMs}`);
  if (!("ranges" in reading)) return;
  const { angleMin, angleIncrement, rangeMin, rangeMax } = reading;
  if (![angleMin, angleIncrement, rangeMin].every(Number.isFinite) || !(rangeMax > rangeMin))
    throw new Error(
      "a scan needs its first angle, its angle's increment, and a least range below the greatest",
    );
}

interface Slice {
  first: number;
  end: number;
  builder: SurroundingsBuilder;
  mount: Pose3d;
}

/** The rotation's matrix, row by row. */
function matrixOf([, , , x, y, z, w]: Pose3d) {
  return [
    [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
    [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
    [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
  ] as const;
}

function addBeams(scan: ScanReading, { first, end, builder, mount }: Slice): void {
  const { angleMin, angleIncrement, rangeMin, rangeMax, ranges } = scan;
  const [[xx, xy], [yx, yy]] = matrixOf(mount);
  // Any distance off the robot shows which way the beam looked.
  const clearM = 1000;
  for (let beam = first; beam < end; beam++) {
    const given = ranges[beam] as number;
    const met = given !== 0 && given <= rangeMax && given !== Number.POSITIVE_INFINITY;
    // What is too near to measure counts as at the least range. NaN stays NaN, which the builder skips.
    const range = met || Number.isNaN(given) ? Math.max(given, rangeMin) : clearM;
    const x = range * Math.cos(angleMin + beam * angleIncrement);
    const y = range * Math.sin(angleMin + beam * angleIncrement);
    builder.add(mount[0] + xx * x + xy * y, mount[1] + yx * x + yy * y, met);
  }
}

function addPoints(
  points: ArrayLike<number>,
  { minHeight, maxHeight }: ObstacleSettings,
  { first, end, builder, mount }: Slice,
): void {
  const [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = matrixOf(mount);
  for (let point = first; point < end; point++) {
    const x = points[3 * point] as number;
    const y = points[3 * point + 1] as number;
    const z = points[3 * point + 2] as number;
    // Many drivers give a beam that met nothing as the sensor's own place.
    if (x === 0 && y === 0 && z === 0) continue;
    const height = mount[2] + zx * x + zy * y + zz * z;
    const isObstacle = height >= minHeight && height <= maxHeight;
    builder.add(mount[0] + xx * x + xy * y + xz * z, mount[1] + yx * x + yy * y + yz * z, isObstacle);
  }
}
