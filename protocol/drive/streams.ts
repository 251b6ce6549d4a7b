/** Command streams with axes and limits, as the robot and its drivers both describe them. */

export const STREAM_KINDS = ["twist", "velocity", "position", "gripper", "head"] as const;
export type StreamKind = (typeof STREAM_KINDS)[number];

/** A twist's axes: along x, y and z, then about them. */
export const TWIST_AXES = ["x", "y", "z", "roll", "pitch", "yaw"] as const;

export interface Axis {
  /** Except in a twist, the name of a joint. */
  name: string;
  min: number;
  max: number;
  /** The most by which the output changes in a second: a position's speed, or a velocity's acceleration. */
  rate: number;
  /** A gripper's joint, also among an arm's: a stop keeps its last position as it is, and so the grip. */
  grips?: boolean;
}

export interface StreamSpec {
  name: string;
  kind: StreamKind;
  axes: readonly Axis[];
  /** Streams of one group move the same joints, so only one of them runs at a time. Empty is no group. */
  group: string;
  /** For a gripper: it closes towards `max`. */
  closesAtMax: boolean;
}

/** Whether a stop sends zero. The other kinds are positions, which a stop holds. */
export function isVelocity(kind: StreamKind): boolean {
  return kind === "twist" || kind === "velocity";
}

export function limit(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

/** A twist's axes are no joints, so only its group can say what it moves. */
export function jointsOf({ kind, axes }: StreamSpec): string[] {
  return kind === "twist" ? [] : axes.map(({ name }) => name);
}

export function moveSameJoints(a: StreamSpec, b: StreamSpec): boolean {
  return (a.group !== "" && a.group === b.group) || jointsOf(a).some((name) => jointsOf(b).includes(name));
}
