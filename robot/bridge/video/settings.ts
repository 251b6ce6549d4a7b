import { type Caps, withDefaults } from "../../../media/video/picture.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { exposure } from "../passphrase.ts";
import { projectionOf } from "./geometry.ts";
import type { CameraOptions } from "./types.ts";

export type CameraSettings = CameraOptions & Required<Caps> & { farm: boolean };

const RANGES = {
  maxHz: [0.01, 240],
  maxWidth: [16, 4096],
  maxHeight: [16, 4096],
  maxBitrate: [30_000, 100_000_000],
  quality: [1, 100],
} as const;

/** Fills in the defaults, and throws for an option that cannot work. */
export function checkedSettings(name: string, options: CameraOptions, encrypted: boolean): CameraSettings {
  const fail = (problem: string): never => {
    throw new Error(`camera ${JSON.stringify(name)}: ${problem}`);
  };
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const farm = options.encode === "farm" || options.pull !== undefined;
  const settings: CameraSettings = { ...options, ...withDefaults(options), farm };
  for (const [key, [least, most]] of Object.entries(RANGES)) {
    const value = given[key];
    const whole = key === "maxHz" || Number.isInteger(value);
    if (value !== undefined && !(whole && value >= least && value <= most)) {
      fail(
        `${key} must be a ${key === "maxHz" ? "" : "whole "}number from ${least} to ${most}, not ${value}`,
      );
    }
  }
  const { encode = "robot", pull, whip, source } = settings;
  if ("requiredScope" in given) fail("it cannot have a required scope, because one room cannot hide a track");
  if (encode !== "robot" && encode !== "farm") fail(`encode is robot or farm, not "${encode}"`);
  if (pull !== undefined && !/^rtsps?:\/\//i.test(pull))
    fail("the farm pulls only rtsp:// and rtsps:// addresses");
  if (whip && (source || pull || encode === "farm"))
    fail("a WHIP sender is its only source, and makes its track");
  try {
    if (options.geometry) projectionOf(options.geometry);
  } catch (error) {
    fail(reasonOf(error));
  }
  const exposed = encrypted && exposure({ whip: whip === true, farm });
  if (exposed) fail(exposed);
  return settings;
}
