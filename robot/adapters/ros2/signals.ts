import { every, within } from "../../../util/async/lifetime.ts";
import { follow, Value } from "../../../util/async/value.ts";
import { monotonicMs } from "../../../util/clock.ts";
import type { Twist } from "../../index.ts";
import type { obstacleReader } from "../messages/obstacles.ts";
import { joints } from "../messages/standard.ts";
import { plainName } from "../messages/types.ts";
import { type TwistMessage, twistIn, VELOCITY_TYPES } from "../messages/velocity.ts";
import type { MessageType } from "./message-type.ts";
import type { Relay } from "./relay.ts";
import { subscribe } from "./subscribe.ts";

const BOOL = "std_msgs/msg/Bool";
const REPEAT_MS = 500;
/** An arm and its gripper may publish on one topic, and the faster must not crowd out the other. */
const JOINTS_DEPTH = 10;

export function followPad(
  relay: Relay,
  topic: string,
  listener: (twist: Twist) => void,
  signal: AbortSignal,
): void {
  const reader = ({ name, decode }: MessageType) => {
    if (!/^geometry_msgs\/msg\/Twist(Stamped)?$/.test(name))
      throw new Error(`a local gamepad sends Twist or TwistStamped, not ${name}`);
    return { depth: 1, take: (data: Buffer) => listener(twistIn(decode<TwistMessage>(data))) };
  };
  subscribe(relay, { topic, fresh: true, reader }, signal);
}

export function followOdometry(
  relay: Relay,
  { topic, optional }: { topic: string; optional: boolean },
  listener: (twist: Twist) => void,
  signal: AbortSignal,
): void {
  const life = within(signal);
  const reader = ({ name, decode }: MessageType) => {
    if (!VELOCITY_TYPES.test(plainName(name))) {
      if (!optional) throw new Error(`odometry is Odometry or a kind of Twist, not ${name}`);
      life.abort();
    }
    return { depth: 1, take: (data: Buffer) => listener(twistIn(decode<TwistMessage>(data))) };
  };
  subscribe(relay, { topic, fresh: true, reader }, life.signal);
}

export function followObstacles(
  relay: Relay,
  topic: string,
  readerFor: (type: string) => ReturnType<typeof obstacleReader>,
  signal: AbortSignal,
): void {
  const reader = ({ name, decode }: MessageType) => {
    const read = readerFor(name);
    const take = (data: Buffer, simulatedMs?: number): void =>
      read(() => decode(data), { monotonicMs: monotonicMs(), wallMs: Date.now(), simulatedMs });
    return { depth: 1, take };
  };
  subscribe(relay, { topic, fresh: true, timed: true, reader }, signal);
}

export function followJoints(
  relay: Relay,
  topic: string,
  listener: (positions: Record<string, number>) => void,
  signal: AbortSignal,
): void {
  const reader = ({ name, decode }: MessageType) => {
    if (name !== "sensor_msgs/msg/JointState") throw new Error(`joint states are JointState, not ${name}`);
    return { depth: JOINTS_DEPTH, take: (data: Buffer) => listener(joints(decode(data))) };
  };
  subscribe(relay, { topic, fresh: true, reader }, signal);
}

/**
 * A latched Bool. True is also repeated, for late subscribers that are volatile, as twist_mux's are.
 * False is not, since it would keep releasing a lock that something else has set.
 */
export function flagWriter(relay: Relay, topic: string, signal: AbortSignal): (on: boolean) => void {
  const flag = new Value<boolean | undefined>(undefined);
  relay.whenever(
    topic,
    signal,
    () => true,
    async (_up, life) => {
      const type = await relay.type(BOOL);
      const publisher = await relay.open(
        "advertise",
        { topic, type: BOOL, reliable: true, durable: true, depth: 1 },
        life,
      );
      const publish = (data: boolean | undefined): void => {
        // It fails only with the helper, and the next one is given the flag.
        if (data !== undefined) relay.ask("publish", { publisher }, type.encode({ data })).catch(() => {});
      };
      follow(flag, life, publish);
      every(REPEAT_MS, life, () => publish(flag.get() || undefined));
    },
  );
  return flag.set;
}
