/** Where the present command takes the robot, for drawing. It does no I/O. */
import {
  compose,
  fromFrame,
  ORIGIN,
  type Point,
  type Pose,
  poseAfter,
  relativeTo,
} from "../../../protocol/drive/arc.ts";
import { distanceTo, type Footprint, reachOf } from "../../../protocol/drive/footprint.ts";
import { isNeutral, type Twist } from "../../../protocol/drive/twist.ts";
import type { Feedback, Motion } from "./types.ts";

const LENGTH_M = 3;
const STEPS = 50;
const CIRCLE_CORNERS = 16;
/** Longer than a picture that may be driven by is old, under the default limit. */
const TRAIL_MS = 3000;
/** For a robot whose size is unknown, the lane is its centre line. */
const CENTRE_LINE: Footprint = { corners: [{ x: 0, y: 0 }], radius: 0.035 };

/** Polygons on the ground, in metres. */
export interface Lane {
  /** The robot where it is now. */
  robot: Point[];
  /** The robot at steps along the commanded arc, up to what blocks it. Together they cover what it sweeps. */
  swept: Point[][];
  /** Where it would come to rest if it were stopped now. */
  stop: Point[];
  obstacle: Point | undefined;
}

/** The robot's poses of the last seconds, by its own clock. */
export class PoseTrail {
  #samples: Pick<Motion, "clockMs" | "pose">[] = [];

  add(sample: Motion): void {
    if (sample.clockMs === this.#samples.at(-1)?.clockMs) return;
    this.#samples = [...this.#samples.filter(({ clockMs }) => sample.clockMs - clockMs < TRAIL_MS), sample];
  }

  /** The newest pose for a later time, and undefined for a time before the trail. */
  at(timeMs: number): Pose | undefined {
    const index = this.#samples.findLastIndex(({ clockMs }) => clockMs <= timeMs);
    const [from, to] = [this.#samples[index], this.#samples[index + 1]];
    if (!from || !to) return from?.pose;
    const share = (timeMs - from.clockMs) / (to.clockMs - from.clockMs);
    const { x, y, yaw } = relativeTo(from.pose, to.pose);
    const turn = Math.atan2(Math.sin(yaw), Math.cos(yaw));
    return compose(from.pose, { x: x * share, y: y * share, yaw: turn * share });
  }
}

/**
 * In the frame of the base when it stood at `seenFrom`, such as its pose when a picture was taken, or else where it is
 * now. Undefined while nothing is commanded, and for a robot that does not report its motion.
 */
export function laneOf(
  { motion, limit, roundTripMs = 0 }: Pick<Feedback, "motion" | "limit" | "roundTripMs">,
  commanded: Twist,
  footprint: Footprint = CENTRE_LINE,
  seenFrom?: Pose,
): Lane | undefined {
  if (!motion || isNeutral(commanded)) return undefined;
  const { velocity, stoppingM } = motion;
  // The beacon has been on its way for half a round trip.
  const now = compose(motion.pose, poseAfter(velocity, roundTripMs / 2000));
  const start = relativeTo(seenFrom ?? now, now);
  const outline = outlineOf(footprint);
  const placed = (step: Pose): Point[] => {
    const pose = compose(start, step);
    return outline.map((corner) => fromFrame(pose, corner));
  };
  const obstacle = limit?.obstacle && fromFrame(relativeTo(seenFrom ?? now, motion.pose), limit.obstacle);

  const length = Math.max(LENGTH_M, 1.5 * stoppingM, 4 * reachOf(footprint));
  const seconds = Math.min(length / speedOf(commanded), Math.PI / 2 / Math.abs(commanded.wz));
  const steps = Array.from({ length: STEPS + 1 }, (_, index) =>
    poseAfter(commanded, (seconds * index) / STEPS),
  );
  const blocker = obstacle && relativeTo(start, { ...obstacle, yaw: 0 });
  const swept = (blocker ? stepsUpTo(blocker, steps, footprint) : steps).map(placed);
  const stop = placed(poseAfter(velocity, stoppingM && stoppingM / speedOf(velocity)));
  return { robot: placed(ORIGIN), swept, stop, obstacle };
}

/** The guard also stops for a point that the robot would only pass within its margin, so the lane ends where that is nearest. */
function stepsUpTo(blocker: Pose, steps: Pose[], footprint: Footprint): Pose[] {
  const distances = steps.map((step) => {
    const { x, y } = relativeTo(step, blocker);
    return distanceTo(footprint, x, y);
  });
  const touching = distances.findIndex((distance) => distance < 0);
  return steps.slice(0, touching >= 0 ? touching : distances.indexOf(Math.min(...distances)) + 1);
}

function speedOf({ vx, vy }: Twist): number {
  return Math.hypot(vx, vy);
}

/** An owner gives either corners or a radius. */
function outlineOf({ corners, radius }: Footprint): Point[] {
  if (radius === 0) return corners;
  return Array.from({ length: CIRCLE_CORNERS }, (_, index) =>
    fromFrame({ ...ORIGIN, yaw: (2 * Math.PI * index) / CIRCLE_CORNERS }, { x: radius, y: 0 }),
  );
}
