import type { Twist } from "../../../protocol/drive/twist.ts";
import type { DriveSettings } from "../settings.ts";
import { type Limit, linearSpeed, scaleTo } from "./limit.ts";

/** After a delay, the share of full speed returns by this much each second. */
const RECOVERY_PER_S = 0.5;

/** The limits that depend only on who drives, which way, and what they look at. */
export function fixedLimits(
  twist: Twist,
  {
    maxSpeed = Number.POSITIVE_INFINITY,
    boost,
    camera,
  }: { maxSpeed?: number; boost: number; camera?: string },
  { maxReverse, rearCamera }: DriveSettings,
): Limit[] {
  const limits: Limit[] = [
    { assist: "key", scale: scaleTo(maxSpeed, linearSpeed(twist)) },
    { assist: "reverse", scale: scaleTo(maxReverse * boost, -twist.vx) },
  ];
  if (!camera || !rearCamera) return limits;
  if (camera !== rearCamera) return [...limits, { assist: "rear_view", scale: scaleTo(0, -twist.vx) }];
  return [...limits, { assist: "looking_back", scale: scaleTo(maxReverse * boost, twist.vx) }];
}

/** Lowers every speed limit as the delay grows, so that the distance driven blind stays the same. */
export class DelayLimit {
  readonly #settings: DriveSettings;
  #share = 1;
  #atMs = 0;

  constructor(settings: DriveSettings) {
    this.#settings = settings;
  }

  /** `others` are the limits that would hold with no delay. */
  limit(twist: Twist, delayMs: number, others: readonly Limit[], nowMs: number): Limit {
    const { fullSpeedDelayMs, maxLinear, maxAngular, boost } = this.#settings;
    const recovered = this.#share + (RECOVERY_PER_S * (nowMs - this.#atMs)) / 1000;
    this.#share = Math.min(1, recovered, scaleTo(fullSpeedDelayMs, delayMs));
    this.#atMs = nowMs;
    const fullSpeed = Math.min(
      scaleTo(maxLinear * boost, Math.max(Math.abs(twist.vx), Math.abs(twist.vy))),
      scaleTo(maxAngular * boost, Math.abs(twist.wz)),
      ...others.map(({ scale }) => scale),
    );
    return { assist: "delay", scale: fullSpeed * this.#share };
  }
}

/** Limits speeding up along the command, `seconds` after `output` was written. Slowing down is never limited. */
export function accelerationLimit(
  twist: Twist,
  output: Twist,
  seconds: number,
  { maxAcceleration, maxAngularAcceleration }: DriveSettings,
): Limit {
  const linear = linearSpeed(twist);
  // Stryker disable next-line ArithmeticOperator: dividing by a sign is multiplying by it.
  const turned = output.wz * Math.sign(twist.wz);
  const [speed, reached, rate = Number.POSITIVE_INFINITY] =
    linear > 0
      ? [linear, (output.vx * twist.vx + output.vy * twist.vy) / linear, maxAcceleration]
      : [Math.abs(twist.wz), turned, maxAngularAcceleration];
  // An infinite rate over no time is still no limit.
  const gain = Number.isFinite(rate) ? rate * seconds : rate;
  return { assist: "acceleration", scale: scaleTo(Math.max(0, reached) + gain, speed) };
}
