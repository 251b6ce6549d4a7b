/** Where a constant twist takes a robot. The robot's guard and the page's overlay share it. */
import type { Twist } from "./twist.ts";

/** Metres: x forward, y left. */
export interface Point {
  x: number;
  y: number;
}

export interface Pose extends Point {
  /** Radians, anticlockwise. */
  yaw: number;
}

export const ORIGIN: Pose = Object.freeze({ x: 0, y: 0, yaw: 0 });

/** The pose after following the twist for that long, in the frame that the robot started in. */
export function poseAfter({ vx, vy, wz }: Twist, seconds: number): Pose {
  const half = (wz * seconds) / 2;
  // The arc's chord points half way through the turn.
  const chord = half === 0 ? seconds : (seconds * Math.sin(half)) / half;
  return { ...fromFrame({ ...ORIGIN, yaw: half }, { x: vx * chord, y: vy * chord }), yaw: 2 * half };
}

/** Takes a point out of the frame of `pose`, into the frame that `pose` is given in. */
export function fromFrame(pose: Pose, { x, y }: Point): Point {
  const [cos, sin] = [Math.cos(pose.yaw), Math.sin(pose.yaw)];
  return { x: pose.x + x * cos - y * sin, y: pose.y + x * sin + y * cos };
}

/** The pose reached by `step`, which is given in the frame of `pose`. */
export function compose(pose: Pose, step: Pose): Pose {
  return { ...fromFrame(pose, step), yaw: pose.yaw + step.yaw };
}

/** `pose` as seen from `frame`. Both are given in one frame. */
export function relativeTo(frame: Pose, pose: Pose): Pose {
  return compose({ ...ORIGIN, yaw: -frame.yaw }, { ...pose, x: pose.x - frame.x, y: pose.y - frame.y });
}

/** How far something at `speed` goes if it carries on for `reactionS`, and then brakes at `braking` m/s². */
export function stoppingDistance(speed: number, braking: number, reactionS: number): number {
  return speed * reactionS + speed ** 2 / (2 * braking);
}

/** The highest speed whose stopping distance is `distance`. */
export function speedToStopWithin(distance: number, braking: number, reactionS: number): number {
  const lost = braking * reactionS;
  return Math.sqrt(lost ** 2 + 2 * braking * Math.max(0, distance)) - lost;
}
