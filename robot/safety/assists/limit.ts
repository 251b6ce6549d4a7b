import type { Point, Pose } from "../../../protocol/drive/arc.ts";
import type { AssistName } from "../../../protocol/drive/assists.ts";
import type { Twist } from "../../../protocol/drive/twist.ts";

/** What one assist allows: the command times `scale`. One factor for all three parts keeps the robot on its arc. */
export interface Limit {
  assist: AssistName;
  /** From 0. At 1 or above, the assist allows the whole command. */
  scale: number;
  /** What is in the way, in the robot's frame. */
  obstacle?: Point;
}

/** What a beacon tells the driver of the assists. */
export interface AssistReport {
  /** Absent while the output is the whole command. */
  limit?: Limit & { message: string };
  stoppingM: number;
  velocity: Twist;
  pose: Pose;
}

/** The limit that lowers the command most, if any lowers it. Of equal ones it is the first. */
export function lowest(limits: readonly (Limit | undefined)[]): Limit | undefined {
  let found: Limit | undefined;
  for (const limit of limits) if (limit && limit.scale < (found?.scale ?? 1)) found = limit;
  return found;
}

/** The factor that brings `speed` to `most`. No speed, or a negative one, needs no limit. */
export function scaleTo(most: number, speed: number): number {
  return speed > 0 ? most / speed : Number.POSITIVE_INFINITY;
}

export function scaled({ vx, vy, wz }: Twist, scale: number): Twist {
  // Rounding gives a limit of 0.4 as 0.4, and turns -0 into 0.
  const part = (value: number): number => Number((value * scale).toPrecision(12));
  return { vx: part(vx), vy: part(vy), wz: part(wz) };
}

export function linearSpeed({ vx, vy }: Twist): number {
  return Math.hypot(vx, vy);
}
