import type { Manifest } from "../../../../protocol/gen/reins/v1/manifest_pb.ts";
import { type ReadonlyValue, Value } from "../../../../util/async/value.ts";
import { pollWhile } from "../poll-while.ts";
import type { Drive } from "../types.ts";

/** About once for each command. */
const SPEED_POLL_MS = 30;

/** A hand's position, each axis from -1 to 1. Positive is forward, left and anticlockwise. */
export interface Stick {
  forward: number;
  left: number;
  turn: number;
  boost: boolean;
}

export const CENTRED: Stick = Object.freeze({ forward: 0, left: 0, turn: 0, boost: false });

/** The part of a robot that an input device needs. */
export interface Drivable {
  drive: Drive;
  manifest: ReadonlyValue<Manifest>;
  session?: { maxSpeed?: number };
}

export interface DeviceOptions {
  /** The share of the robot's top speed that a full deflection asks for. It is 1 by default, and a change applies to what is held. */
  speed?: () => number;
}

/** Exactly zero inside the zone, and from there a slope up to 1. */
export function deadZone(value: number, zone: number): number {
  const beyond = Math.min(1, Math.abs(value)) - zone;
  return beyond > 0 ? (Math.sign(value) * beyond) / (1 - zone) : 0;
}

/** An input that takes stick positions. It and every listener given its signal end with `close`. */
export function openStick(robot: Drivable, { speed }: DeviceOptions, onInterrupt: () => void) {
  const life = new AbortController();
  const input = robot.drive.input(onInterrupt);
  const held = new Value({ stick: CENTRED, share: 1 });
  const set = (stick: Stick): void => {
    const { forward, left, turn, boost } = stick;
    const share = speed?.() ?? 1;
    held.set({ stick, share });
    const offer = robot.manifest.get().drive;
    const gain = boost ? (offer?.boost ?? 1) : 1;
    // The robot enforces the session's limit. Here the stick's whole travel is spread over it.
    const limit =
      (robot.session?.maxSpeed ?? Number.POSITIVE_INFINITY) / Math.max(1, Math.hypot(forward, left));
    const linear = Math.min((offer?.maxLinear ?? 0) * gain, limit) * share;
    const angular = (offer?.maxAngular ?? 0) * gain * share;
    // The robot cannot tell whether boost is held, so it allows the boosted reverse limit. The plain one is kept here.
    const plainReverse =
      offer && gain < offer.boost && offer.maxReverse > 0 ? offer.maxReverse : Number.POSITIVE_INFINITY;
    const scale = forward < 0 ? Math.min(1, plainReverse / (-forward * linear)) : 1;
    input.set({ vx: forward * linear * scale, vy: left * linear * scale, wz: turn * angular * scale });
  };
  // A held key or a resting finger makes no event that would pick up a new top speed.
  if (speed) {
    const follow = (): unknown => held.get().share !== speed() && set(held.get().stick);
    pollWhile(
      held,
      ({ stick }) => Boolean(stick.forward || stick.left || stick.turn),
      SPEED_POLL_MS,
      life.signal,
      follow,
    );
  }
  return {
    signal: life.signal,
    set,
    creep: input.creep,
    close(): void {
      life.abort();
      input.close();
    },
  };
}
