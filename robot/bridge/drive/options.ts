import { type DriveSettings, driveSettings, type GivenDriveSettings } from "../../safety/settings.ts";
import type { Motors } from "./motors.ts";

export interface DriveOptions extends GivenDriveSettings, Pick<Motors, "write" | "lossy"> {
  /** Further command streams, such as a head. The callback gets undefined when one goes quiet. */
  streams?: Record<string, (values: number[] | undefined) => void>;
}

export interface TeleopOptions {
  /** A callback alone is short for `{ write }`. Without it the robot cannot be driven. */
  drive?: Motors["write"] | DriveOptions;
  /** Cancel the robot's own goals here: on every Stop and emergency stop, and when a goal is overruled. */
  cancel?: () => void;
  /** Called at start and on every change: true while the emergency stop is latched. */
  lock?: (latched: boolean) => void;
}

export interface Driving {
  motors: Motors | undefined;
  settings: DriveSettings;
  streams: NonNullable<DriveOptions["streams"]>;
}

/** The `drive` option in full, checked. */
export function drivingOf({ drive }: TeleopOptions): Driving {
  const options = typeof drive === "function" ? { write: drive } : drive;
  if (options && typeof options.write !== "function") {
    throw new Error("drive.write must be a function that sends a twist to the motors");
  }
  const streams = options?.streams ?? {};
  for (const name of Object.keys(streams)) {
    if (/^[\w./-]{1,64}$/.test(name)) continue;
    throw new Error(`${JSON.stringify(name)} is no stream name: use up to 64 letters, digits and _ . / -`);
  }
  return { motors: options, settings: driveSettings(options ?? {}), streams };
}
