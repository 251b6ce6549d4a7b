/** The values of the built-in encodings. Lengths are metres and angles radians, in the map's frame. */

import type { GpsFix } from "./gps.ts";
import type { Progress } from "./progress.ts";
import type { FrameTree, Joints, Markers, Pose3d, RobotModel } from "./scene.ts";

export type { FrameTree, GpsFix, Joints, Markers, Pose3d, Progress, RobotModel };

export interface Pose {
  x: number;
  y: number;
  z: number;
  yaw: number;
  /** Seconds since 1970, or on the robot's own time. */
  ts: number;
}

/** A place, such as a goal. */
export interface Point {
  x: number;
  y: number;
  z?: number;
  yaw?: number;
}

/** An empty path clears the one before. */
export type Path = [x: number, y: number][];

/** Where a grid's corner or a sensor stands. */
export type Origin = [x: number, y: number, yaw: number];

/** Beam `i` points at `origin[2] + angleMin + i * angleIncrement`. NaN and infinities are kept. */
export interface Scan {
  angleMin: number;
  angleIncrement: number;
  rangeMin: number;
  rangeMax: number;
  ranges: Float32Array;
  /** The sensor. Without it the scan is drawn from the robot's pose. */
  origin?: Origin;
  /** The sensor with its height and tilt. The beams lie in its x-y plane, at their angles from its x axis. */
  sensor?: Pose3d;
}

export const UNKNOWN_CELL = 255;

/** Cell (column, row) is `cells[row * w + column]`; cell (0, 0) has its outer corner at `origin`. */
export interface Costmap {
  w: number;
  h: number;
  /** A cell's side. */
  res: number;
  origin: Origin;
  /** 0 is free, 100 is an obstacle and 255 is unknown. */
  cells: Uint8Array;
}

/** What a robot sends as `voxels.zlib.v1`. */
export interface PointCloud {
  /** x, y, z of each point in turn. A point with NaN or infinity is skipped. */
  points: Float32Array;
}

/** What a page gets for a point cloud. */
export interface Voxels {
  /** A voxel's side. */
  res: number;
  n: number;
  /** x, y, z of each voxel's centre in turn. */
  centres: Float32Array;
}

/** With `max`, the cockpit draws a gauge from `min`, or from 0. */
export type Stat = number | string | boolean | { value: number; unit?: string; min?: number; max?: number };

/** By label. */
export type Stats = Record<string, Stat>;

export interface ChatMessage {
  /** Who said it: "robot", or a viewer's name. */
  from: string;
  text: string;
  /** Seconds since 1970. */
  ts: number;
}

/** What a page gets, by encoding. */
export interface Decoded {
  "json.v1": unknown;
  "jpeg.v1": Uint8Array;
  "pose.json.v1": Pose;
  /** Null while the receiver has no fix. */
  "gps.json.v1": GpsFix | null;
  "path.json.v1": Path;
  "stats.json.v1": Stats;
  "chat.json.v1": ChatMessage;
  "text.json.v1": string;
  "bool.json.v1": boolean;
  "point.json.v1": Point;
  "progress.json.v1": Progress;
  "frames.json.v1": FrameTree;
  "joints.json.v1": Joints;
  "markers.json.v1": Markers;
  "model.json.v1": RobotModel;
  "scan.f32.v1": Scan;
  "costmap.zlib.v1": Costmap;
  "voxels.zlib.v1": Voxels;
}

/** A small JSON object that travels with a payload. */
export type Meta = Record<string, unknown>;
