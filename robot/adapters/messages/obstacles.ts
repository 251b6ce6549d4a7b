/** LaserScan and PointCloud2 as readings for the obstacle guard. */
import type { ObstacleReading, Pose3d } from "../../index.ts";
import { type Arrival, captureTimer } from "./capture-times.ts";
import { pointsOf } from "./cloud.ts";
import type { Frames } from "./frames.ts";
import { IDENTITY, pose3dOf } from "./geometry.ts";
import { type LaserScan, type PointCloud2, plainName, secondsOf } from "./types.ts";

/** A stamp up to this old is taken as the sensor's own delay. An older one may be of a clock that is off. */
const MAX_SENSOR_DELAY_MS = 250;

export interface ObstacleSource {
  /** Where the sensor is, on a robot whose tf does not say. */
  mount?: Pose3d;
  /** The frame that twists and the footprint are in. Left out, it is base_footprint or base_link. */
  baseFrame?: string;
  take(reading: ObstacleReading): Promise<void>;
  /** Why readings are not reaching the guard, or "" when they are. */
  explain(problem: string): void;
}

/** Returns what takes the messages of one topic. Any that come while a cloud is being read are dropped undecoded. */
export function obstacleReader(
  type: string,
  frames: Frames,
  source: ObstacleSource,
): (decode: () => unknown, arrival: Arrival) => void {
  const timer = captureTimer();
  let busy = false;

  async function read(decode: () => unknown, arrival: Arrival): Promise<void> {
    if (!/^sensor_msgs\.(LaserScan|PointCloud2)$/.test(plainName(type)))
      throw new Error(`it carries ${type}, not LaserScan or PointCloud2`);
    const message = decode() as LaserScan | PointCloud2;
    const seconds = secondsOf(message.header);
    const mount = source.mount ?? pose3dOf(frames.toBase(message.header.frame_id, seconds, source.baseFrame));
    const delayMs = (arrival.simulatedMs ?? arrival.wallMs) - seconds * 1000;
    const stampedMs = arrival.monotonicMs - (delayMs <= MAX_SENSOR_DELAY_MS ? delayMs : 0);
    const captureMs = Math.min(timer(message, arrival), stampedMs);
    const data = "ranges" in message ? scanOf(message) : await pointsOf(message, IDENTITY);
    await source.take({ ...data, mount, captureMs });
  }

  return (decode, arrival) => {
    if (busy) return;
    busy = true;
    void read(decode, arrival)
      .then(
        () => "",
        (error: Error) => error.message,
      )
      .then((problem) => {
        busy = false;
        source.explain(problem);
      });
  };
}

function scanOf({ angle_min, angle_increment, range_min, range_max, ranges }: LaserScan) {
  return {
    angleMin: angle_min,
    angleIncrement: angle_increment,
    rangeMin: range_min,
    rangeMax: range_max,
    ranges,
  };
}
