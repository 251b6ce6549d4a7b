/** How each kind of stream turns what a driver asks into what its output gets. */
import { type Axis, isVelocity, limit, type StreamSpec } from "../../protocol/drive/streams.ts";
import type { JointReadings } from "./joint-readings.ts";

/** A command after a longer gap moves no further than one after this, so that a gap cannot become a jump. */
const MAX_STEP_MS = 100;
/** A position runs at most this much travel ahead of its joint, so that a blocked joint does not leap when freed. */
const MAX_LEAD_S = 0.3;
/** A joint within this much travel of its setpoint has arrived. Holding the reading instead would let it sag at each stop. */
const SETTLED_S = 0.05;

export interface Limiter {
  /** The first output of a run. */
  start(asked: readonly number[], nowMs: number): number[];
  next(asked: readonly number[], nowMs: number): number[];
  /** What a stop sends. */
  stop(nowMs: number): number[];
  /** Where a run would start from now. For a position it needs recent readings. */
  origin(): number[];
}

export function limiterFor({ kind, axes }: StreamSpec, joints: JointReadings): Limiter {
  if (isVelocity(kind)) return new VelocityLimiter(axes);
  return kind === "gripper" ? new GripperLimiter(axes, joints) : new PositionLimiter(axes, joints);
}

function stepS(lastMs: number, nowMs: number): number {
  return Math.min(nowMs - lastMs, MAX_STEP_MS) / 1000;
}

/** Speeding up is held to the rate. Slowing down is not, since nothing may delay a stop. */
class VelocityLimiter implements Limiter {
  readonly #axes: readonly Axis[];
  #output: number[];
  #outputMs = Number.NEGATIVE_INFINITY;

  constructor(axes: readonly Axis[]) {
    this.#axes = axes;
    this.#output = this.origin();
  }

  start(asked: readonly number[], nowMs: number): number[] {
    return this.next(asked, nowMs);
  }

  next(asked: readonly number[], nowMs: number): number[] {
    const seconds = stepS(this.#outputMs, nowMs);
    this.#outputMs = nowMs;
    this.#output = this.#axes.map(({ min, max, rate }, index) => {
      const last = this.#output[index] as number;
      const wanted = limit(asked[index] as number, min, max);
      return limit(wanted, Math.min(last, 0) - rate * seconds, Math.max(last, 0) + rate * seconds);
    });
    return this.#output;
  }

  stop(): number[] {
    this.#output = this.origin();
    return this.#output;
  }

  origin(): number[] {
    return this.#axes.map(() => 0);
  }
}

/** Moves a setpoint from where the joints are towards what is asked, at the rate. */
class PositionLimiter implements Limiter {
  protected readonly axes: readonly Axis[];
  protected readonly joints: JointReadings;
  /** Empty before the first run. */
  protected setpoints: number[] = [];
  #setpointMs = 0;

  constructor(axes: readonly Axis[], joints: JointReadings) {
    this.axes = axes;
    this.joints = joints;
  }

  start(_asked: readonly number[], nowMs: number): number[] {
    this.#setpointMs = nowMs;
    this.setpoints = this.origin();
    return this.setpoints;
  }

  next(asked: readonly number[], nowMs: number): number[] {
    const seconds = stepS(this.#setpointMs, nowMs);
    this.#setpointMs = nowMs;
    this.setpoints = this.axes.map((axis, index) => {
      const last = this.setpoints[index] as number;
      const [least, most] = this.reach(axis);
      // A joint that is outside these bounds may move towards them, but is not pulled there.
      const wanted = limit(asked[index] as number, Math.min(least, last), Math.max(most, last));
      return limit(wanted, last - axis.rate * seconds, last + axis.rate * seconds);
    });
    return this.setpoints;
  }

  /** A joint that lags is held where it can be by now, not sent on to its setpoint. */
  stop(nowMs: number): number[] {
    this.setpoints = this.axes.map((axis, index) => {
      const { position, atMs } = this.joints.of(axis);
      const travel = axis.rate * (SETTLED_S + (nowMs - atMs) / 1000);
      return limit(this.setpoints[index] as number, position - travel, position + travel);
    });
    return this.setpoints;
  }

  origin(): number[] {
    return this.axes.map((axis, index) => {
      const { position } = this.joints.of(axis);
      const isHeld = this.distanceFromHold(position, index) <= axis.rate * SETTLED_S;
      return isHeld ? (this.setpoints[index] as number) : position;
    });
  }

  /** The least and the most that a setpoint may move to now. */
  protected reach(axis: Axis): [number, number] {
    const { min, max, rate } = axis;
    const { position } = this.joints.of(axis);
    return [Math.max(min, position - rate * MAX_LEAD_S), Math.min(max, position + rate * MAX_LEAD_S)];
  }

  /** How far a joint is from where the last stop left it. NaN before the first run. */
  protected distanceFromHold(position: number, index: number): number {
    return Math.abs(position - (this.setpoints[index] as number));
  }
}

/** A gripper grips with a setpoint that lies inside the object, so neither a stop nor a new run may take that back. */
class GripperLimiter extends PositionLimiter {
  #stoppedAt = Number.NaN;

  override stop(): number[] {
    this.#stoppedAt = this.joints.of(this.axes[0] as Axis).position;
    return this.setpoints;
  }

  protected override reach({ min, max }: Axis): [number, number] {
    return [min, max];
  }

  /** Anywhere from where it stopped to its setpoint is the same grip. Elsewhere, something else has moved it. */
  protected override distanceFromHold(position: number): number {
    const ends = [this.#stoppedAt, this.setpoints[0] as number];
    return Math.abs(position - limit(position, Math.min(...ends), Math.max(...ends)));
  }
}
