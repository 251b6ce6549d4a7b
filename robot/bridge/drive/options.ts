import type { StreamSpec } from "../../../protocol/drive/streams.ts";
import { type DriveSettings, driveSettings, type GivenDriveSettings } from "../../safety/settings.ts";
import {
  checkStreamName,
  type StreamSettings,
  streamError,
  streamSpecs,
} from "../../safety/stream-settings.ts";
import type { Motors } from "./motors.ts";
import type { StreamPort } from "./streams.ts";

/** A stream whose axes the robot limits, and whose stop it sends. */
export interface StreamOptions extends StreamSettings, Pick<StreamPort, "write" | "lossy"> {}

/** A robot with streams and no base leaves `write` out. */
export interface DriveOptions extends GivenDriveSettings, Partial<Pick<Motors, "write" | "lossy">> {
  /** Further command streams, such as an arm. A callback alone gets any numbers, and undefined when they cease. */
  streams?: Record<string, StreamOptions | ((values: number[] | undefined) => void)>;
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
  /** Whether there is a base or a stream. */
  drivable: boolean;
  motors: Motors | undefined;
  settings: DriveSettings;
  streams: NonNullable<DriveOptions["streams"]>;
  /** Of the streams that have axes. */
  streamSpecs: StreamSpec[];
}

/** The `drive` option in full, checked. */
export function drivingOf({ drive }: TeleopOptions): Driving {
  const options = typeof drive === "function" ? { write: drive } : drive;
  const streams = options?.streams ?? {};
  const noBase = options?.write === undefined && Object.keys(streams).length > 0;
  if (options && !noBase && typeof options.write !== "function") {
    throw new Error("drive.write must be a function that sends a twist to the motors");
  }
  const withAxes: Record<string, StreamOptions> = {};
  for (const [name, stream] of Object.entries(streams)) {
    checkStreamName(name);
    if (typeof stream === "function") continue;
    if (typeof stream?.write !== "function")
      throw streamError([name, "write"], "must be a function that sends the stream's values");
    withAxes[name] = stream;
  }
  const settings = driveSettings(options ?? {});
  return {
    drivable: options !== undefined,
    motors: noBase ? undefined : (options as Motors | undefined),
    settings: noBase ? { ...settings, maxLinear: 0, maxAngular: 0 } : settings,
    streams,
    streamSpecs: streamSpecs(withAxes),
  };
}
