import type { DriveOptions } from "../index.ts";

export const ROBOT_RADIUS_M = 0.18;

/** The simulated base's settings. It brakes at 4 m/s², and claims less, as an owner should. */
export const SIMULATED_DRIVE = {
  boost: 2,
  footprint: ROBOT_RADIUS_M,
  braking: 3,
  obstacles: {},
} satisfies Partial<DriveOptions>;
