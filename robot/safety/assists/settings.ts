import { distanceTo, type FootprintSetting, footprintOf } from "../../../protocol/drive/footprint.ts";
import { checkRanges, SettingError } from "../ranges.ts";

export interface ObstacleSettings {
  /** The clearance that the robot keeps all round, in m. It stops twice as far from what is ahead. 0.05 by default. */
  margin: number;
  /** The speed where the guard cannot see, and while the driver creeps, in m/s. 0.1 by default. */
  crawl: number;
  /** A sensor whose newest reading is older counts as silent. 500 by default. */
  timeoutMs: number;
  /** A cloud's points count from this height in the base's frame, in m. 0.05 by default. */
  minHeight: number;
  /** And up to this height. 1.5 by default. */
  maxHeight: number;
}

export interface AssistSettings {
  /** The limit on vx when reversing, in m/s. Half of `maxLinear` by default. */
  maxReverse: number;
  /** The camera that faces back. A driver with a picture then reverses only while looking at it. */
  rearCamera?: string;
  /** Beyond this delay of picture and command together, the speed limits fall. 250 by default. */
  fullSpeedDelayMs: number;
  /** How fast the base may speed up, in m/s². No limit by default. */
  maxAcceleration?: number;
  /** The same for turning on the spot, in rad/s². No limit by default. */
  maxAngularAcceleration?: number;
  /** The robot from above, in m: its radius, or its corners in order as [x, y]. */
  footprint?: FootprintSetting;
  /** How hard the base brakes at the least, in m/s². 1 by default. */
  braking: number;
  /** How long the base takes to begin to follow a twist. 100 by default. */
  reactionMs: number;
  /** Switches the obstacle guard on. It needs `footprint`. */
  obstacles?: ObstacleSettings;
}

export type GivenAssistSettings = Partial<Omit<AssistSettings, "obstacles">> & {
  obstacles?: Partial<ObstacleSettings>;
};

const RANGES = {
  maxReverse: [0, 100],
  fullSpeedDelayMs: [50, 60_000],
  maxAcceleration: [0.01, 100],
  maxAngularAcceleration: [0.01, 100],
  braking: [0.05, 100],
  reactionMs: [0, 3000],
} as const;

const OBSTACLE_RANGES = {
  margin: [0.01, 2],
  crawl: [0, 1],
  timeoutMs: [50, 5000],
  minHeight: [-10, 10],
  maxHeight: [-10, 10],
} as const;

/** The guard's time grows with the corners. */
const MAX_CORNERS = 32;
const MAX_REACH_M = 20;

/** Fills in the defaults, and throws a `SettingError` for a value that cannot work. */
export function assistSettings(given: GivenAssistSettings, maxLinear: number): AssistSettings {
  const { maxAcceleration, maxAngularAcceleration, footprint, obstacles } = given;
  const settings = {
    maxReverse: given.maxReverse ?? maxLinear / 2,
    rearCamera: given.rearCamera,
    fullSpeedDelayMs: given.fullSpeedDelayMs ?? 250,
    maxAcceleration,
    maxAngularAcceleration,
    footprint,
    braking: given.braking ?? 1,
    reactionMs: given.reactionMs ?? 100,
    obstacles: obstacles && obstacleSettings(obstacles),
  };
  checkRanges(settings, RANGES);
  if (footprint !== undefined) checkFootprint(footprint);
  else if (obstacles) throw new SettingError(["footprint"], "is missing: the obstacle guard needs it");
  return settings;
}

function obstacleSettings(given: Partial<ObstacleSettings>): ObstacleSettings {
  const settings = {
    margin: given.margin ?? 0.05,
    crawl: given.crawl ?? 0.1,
    timeoutMs: given.timeoutMs ?? 500,
    minHeight: given.minHeight ?? 0.05,
    maxHeight: given.maxHeight ?? 1.5,
  };
  checkRanges(settings, OBSTACLE_RANGES, ["obstacles"]);
  if (settings.minHeight >= settings.maxHeight)
    throw new SettingError(
      ["obstacles", "maxHeight"],
      `must be above ${settings.minHeight}, the least height`,
    );
  return settings;
}

function checkFootprint(footprint: FootprintSetting): void {
  if (typeof footprint === "number") return checkRanges({ footprint }, { footprint: [0.01, MAX_REACH_M] });
  const isCorner = (corner: unknown): boolean =>
    Array.isArray(corner) &&
    corner.length === 2 &&
    corner.every((value) => Number.isFinite(value) && Math.abs(value) <= MAX_REACH_M);
  if (!(Array.isArray(footprint) && footprint.length <= MAX_CORNERS && footprint.every(isCorner))) {
    const shape = `a radius, or up to ${MAX_CORNERS} corners as [x, y] within ${MAX_REACH_M} m`;
    throw new SettingError(["footprint"], `must be ${shape}`);
  }
  // Corners in a crossed order, or on one line, enclose too little. The middle of the corners shows both.
  const middle = (axis: 0 | 1): number =>
    footprint.reduce((sum, corner) => sum + corner[axis], 0) / footprint.length;
  // Stryker disable next-line EqualityOperator: the threshold is not exact.
  const encloses = (x: number, y: number): boolean => distanceTo(footprintOf(footprint), x, y) < -0.001;
  if (!(encloses(middle(0), middle(1)) || encloses(0, 0)))
    throw new SettingError(["footprint"], "must go round the robot: give at least 3 corners, in order");
}
