/** How each kind of stream turns what a driver asks into what its output gets. */
import { type Axis, isVelocity, limit, type StreamSpec } from "../../protocol/drive/streams.ts";
import type { Grip } from "./events.ts";
import type { JointReadings, Reading } from "./joint-readings.ts";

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
  /** Of each gripper's joint that has been given a setpoint. */
  grips(): Grip[];
}

/** `earlier` are the grips that the bridge's last run left. */
export function limiterFor(spec: StreamSpec, joints: JointReadings, earlier: readonly Grip[]): Limiter {
  return isVelocity(spec.kind) ? new VelocityLimiter(spec.axes) : new PositionLimiter(spec, joints, earlier);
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

  stop(nowMs: number): number[] {
    this.#outputMs = nowMs;
    this.#output = this.origin();
    return this.#output;
  }

  origin(): number[] {
    return this.#axes.map(() => 0);
  }

  grips(): Grip[] {
    return [];
  }
}

/**
 * Moves a setpoint from where the joints are towards what is asked, at the rate. A gripper grips with a setpoint that
 * lies inside the object, so there the setpoint may lead by any distance, and neither a stop nor a new run takes it back.
 */
class PositionLimiter implements Limiter {
  readonly #stream: string;
  readonly #axes: readonly Axis[];
  readonly #joints: JointReadings;
  #setpoints: number[];
  #setpointMs = 0;
  #hasRun = false;
  /** From here to its setpoint, a joint is as the last stop left it. Elsewhere, something else has moved it. */
  #leftAt: number[];

  constructor({ name: stream, axes }: StreamSpec, joints: JointReadings, earlier: readonly Grip[]) {
    this.#stream = stream;
    this.#axes = axes;
    this.#joints = joints;
    const kept = axes.map(({ name, min, max, grips }) => {
      const grip = earlier.find((each) => each.stream === stream && each.axis === name);
      // The robot file may have changed since.
      return grips && grip && limit(grip.setpoint, min, max) === grip.setpoint ? grip : undefined;
    });
    this.#setpoints = kept.map((grip) => grip?.setpoint ?? Number.NaN);
    this.#leftAt = kept.map((grip) => grip?.position ?? Number.NaN);
  }

  start(_asked: readonly number[], nowMs: number): number[] {
    this.#setpointMs = nowMs;
    this.#hasRun = true;
    this.#setpoints = this.origin();
    return this.#setpoints;
  }

  next(asked: readonly number[], nowMs: number): number[] {
    const seconds = stepS(this.#setpointMs, nowMs);
    this.#setpointMs = nowMs;
    this.#setpoints = this.#map(({ min, max, rate, grips }, last, { position }, index) => {
      const lead = grips ? Number.POSITIVE_INFINITY : rate * MAX_LEAD_S;
      // A setpoint that is outside these bounds may move towards them, but is not pulled there.
      const least = Math.min(last, Math.max(min, position - lead));
      const most = Math.max(last, Math.min(max, position + lead));
      return limit(limit(asked[index] as number, least, most), last - rate * seconds, last + rate * seconds);
    });
    return this.#setpoints;
  }

  /** A joint that lags is held where it can be by now, not sent on to its setpoint. */
  stop(nowMs: number): number[] {
    this.#setpoints = this.#map(({ rate, grips }, setpoint, { position, atMs }) => {
      const travel = rate * (SETTLED_S + (nowMs - atMs) / 1000);
      return grips ? setpoint : limit(setpoint, position - travel, position + travel);
    });
    this.#leftAt = this.#map(({ grips }, setpoint, { position }) => (grips ? position : setpoint));
    return this.#setpoints;
  }

  origin(): number[] {
    return this.#map(({ rate }, setpoint, { position }, index) => {
      const ends = [setpoint, this.#leftAt[index] as number];
      const strayed = Math.abs(position - limit(position, Math.min(...ends), Math.max(...ends)));
      return strayed <= rate * SETTLED_S ? setpoint : position;
    });
  }

  grips(): Grip[] {
    return this.#axes.flatMap((axis, index) => {
      const setpoint = this.#setpoints[index] as number;
      if (!axis.grips || Number.isNaN(setpoint)) return [];
      // A grip from the last run may have no reading yet.
      const position = this.#hasRun ? this.#joints.of(axis).position : (this.#leftAt[index] as number);
      return [{ stream: this.#stream, axis: axis.name, setpoint, position }];
    });
  }

  #map(each: (axis: Axis, setpoint: number, reading: Reading, index: number) => number): number[] {
    return this.#axes.map((axis, index) =>
      each(axis, this.#setpoints[index] as number, this.#joints.of(axis), index),
    );
  }
}
