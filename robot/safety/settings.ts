import { DEFAULT_MAX_VIDEO_AGE_MS } from "../../protocol/drive/picture-age.ts";
import { type AssistSettings, assistSettings, type GivenAssistSettings } from "./assists/settings.ts";
import { checkRanges, SettingError } from "./ranges.ts";

export interface DriveSettings extends StopSettings, AssistSettings {}

export type GivenDriveSettings = Partial<StopSettings> & GivenAssistSettings;

interface StopSettings {
  /** The limit on vx and vy, in m/s. 0.8 by default. */
  maxLinear: number;
  /** The limit on wz, in rad/s. 1 by default. */
  maxAngular: number;
  /** What Shift multiplies both limits by. 1 by default. */
  boost: number;
  /** A moving robot stops after this long without a valid command. 300 by default. */
  watchdogMs: number;
  /** How often a driver repeats its command. 30 by default. */
  publishHz: number;
  /** A command that answers an older beacon is dropped. 500 by default. */
  maxAgeMs: number;
  /** The robot stops when the driver's picture is older. 700 by default. */
  maxVideoAgeMs: number;
  /** Odometry must show rest this long after a stop, or there is an alarm. 1500 by default. */
  stopWithinMs: number;
  /** Refuse a driver with no picture, and Move. */
  needsPicture: boolean;
}

/** The least and the most of each number. */
const RANGES = {
  maxLinear: [0, 100],
  maxAngular: [0, 100],
  boost: [1, 100],
  watchdogMs: [50, 3000],
  publishHz: [1, 100],
  maxAgeMs: [100, 10_000],
  maxVideoAgeMs: [100, 60_000],
  stopWithinMs: [100, 60_000],
} as const;

/** Fills in the defaults. It throws on a value that would switch a rule off, or stop every driver. */
export function driveSettings(given: GivenDriveSettings): DriveSettings {
  const settings = {
    maxLinear: given.maxLinear ?? 0.8,
    maxAngular: given.maxAngular ?? 1,
    boost: given.boost ?? 1,
    watchdogMs: given.watchdogMs ?? 300,
    publishHz: given.publishHz ?? 30,
    maxAgeMs: given.maxAgeMs ?? 500,
    maxVideoAgeMs: given.maxVideoAgeMs ?? DEFAULT_MAX_VIDEO_AGE_MS,
    stopWithinMs: given.stopWithinMs ?? 1500,
    needsPicture: given.needsPicture ?? false,
  };
  checkRanges(settings, RANGES);
  const { watchdogMs, publishHz } = settings;
  if (watchdogMs * publishHz < 2000) {
    const problem = `a watchdog of ${watchdogMs} ms is shorter than two commands at ${publishHz} Hz`;
    throw new SettingError(["watchdogMs"], problem, problem);
  }
  return { ...settings, ...assistSettings(given, settings.maxLinear) };
}
