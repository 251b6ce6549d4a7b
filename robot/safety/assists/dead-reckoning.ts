import { compose, ORIGIN, type Pose, poseAfter } from "../../../protocol/drive/arc.ts";
import { footprintOf, reachOf } from "../../../protocol/drive/footprint.ts";
import { type Twist, ZERO } from "../../../protocol/drive/twist.ts";
import type { AssistSettings } from "./settings.ts";

/** Stands in for the reach of a robot with no footprint. */
const USUAL_REACH_M = 0.3;
/** No base is this fast, in m/s or rad/s. Such a reading would spoil the pose for good. */
const MAX_MEASURED = 1000;
/** Poses are kept no closer together than this, which bounds their number whatever the rate of events. */
const TRAIL_STEP_MS = 5;

/**
 * How fast the base goes and where it has been, from what it was told and from odometry. It errs towards speed:
 * the base counts as speeding up at once, and as slowing no harder than `braking`. So odometry that is
 * missing, or stuck at zero, never hides a commanded speed.
 */
export class DeadReckoning {
  velocity: Twist = ZERO;
  /** In a frame that means nothing by itself, and drifts. */
  pose: Pose = ORIGIN;
  readonly #braking: number;
  readonly #angularBraking: number;
  readonly #keepMs: number;
  /** Oldest first: each pose, with the velocity that led to it. */
  // Stryker disable next-line ArrayDeclaration: an item with no time is never found.
  readonly #trail: { atMs: number; pose: Pose; velocity: Twist }[] = [];
  #atMs: number | undefined;

  constructor({ braking, footprint = USUAL_REACH_M, obstacles }: AssistSettings) {
    this.#braking = braking;
    this.#angularBraking = braking / reachOf(footprintOf(footprint));
    this.#keepMs = obstacles?.timeoutMs ?? 0;
  }

  /** `output` is what the base has been following since the last call. */
  advance(output: Twist, nowMs: number): void {
    const seconds = (nowMs - (this.#atMs ?? nowMs)) / 1000;
    const before = this.velocity;
    const [vx, vy, wz] = [
      follow(before.vx, output.vx, this.#braking, seconds),
      follow(before.vy, output.vy, this.#braking, seconds),
      follow(before.wz, output.wz, this.#angularBraking, seconds),
    ];
    const mean = { vx: vx.mean, vy: vy.mean, wz: wz.mean };
    this.velocity = { vx: vx.end, vy: vy.end, wz: wz.end };
    this.pose = compose(this.pose, poseAfter(mean, seconds));
    this.#atMs = nowMs;
    // Stryker disable all: these only bound the trail's length, which no result shows.
    const trail = this.#trail;
    if (nowMs - (trail.at(-1)?.atMs ?? Number.NEGATIVE_INFINITY) < TRAIL_STEP_MS) return;
    while (trail[0] && trail[0].atMs < nowMs - this.#keepMs) trail.shift();
    // Stryker restore all
    trail.push({ atMs: nowMs, pose: this.pose, velocity: mean });
  }

  measure(twist: Twist): void {
    if (Math.hypot(twist.vx, twist.vy, twist.wz) <= MAX_MEASURED) this.velocity = twist;
  }

  /** The pose at a time no longer ago than the guard's timeout. */
  poseAt(atMs: number): Pose {
    // Stryker disable next-line EqualityOperator: at an entry's own time, it and the next give the same pose.
    const next = this.#trail.find((entry) => entry.atMs >= atMs);
    return next ? compose(next.pose, poseAfter(next.velocity, (atMs - next.atMs) / 1000)) : this.pose;
  }
}

/** One axis over `seconds`: its speed at the end, and on average. */
function follow(
  speed: number,
  told: number,
  braking: number,
  seconds: number,
): { end: number; mean: number } {
  const sign = Math.sign(speed);
  const slowsTo = Math.max(0, told * sign);
  const brakingS = (Math.abs(speed) - slowsTo) / braking;
  if (brakingS <= 0) return { end: told, mean: told };
  // Stryker disable next-line EqualityOperator: the threshold is not exact.
  if (brakingS > seconds) {
    const lost = sign * braking * seconds;
    return { end: speed - lost, mean: speed - lost / 2 };
  }
  return { end: told, mean: told + ((speed + sign * slowsTo) / 2 - told) * (brakingS / seconds) };
}
