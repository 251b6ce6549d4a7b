import type { Motors, Twist } from "../../index.ts";
import type { OpenMotors } from "../adapter.ts";
import { resolveName } from "./names.ts";
import type { Ros2Options } from "./options.ts";
import { openOutputHelper } from "./output-helper.ts";

const ZERO: Twist = { vx: 0, vy: 0, wz: 0 };
const KNOWN_TYPES = ["geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"];

interface Status {
  /** Of the subscribers. */
  types: string[];
  nodes: string[];
  matched: boolean;
  /** How many twists this helper has taken. */
  taken: number;
  /** How often a subscriber has joined during motion. The helper then sends zeros until it is given one. */
  joins: number;
}

/** The drive topic, through a helper that does nothing else and is replaced if it dies or freezes. */
export async function openRos2Motors(
  address: string,
  context: Parameters<OpenMotors>[1],
  options: Ros2Options = {},
): Promise<Motors> {
  const { warn } = context;
  const topic = resolveName(address, options);
  let moving = false;
  let warned = { warning: "", away: false };
  let joins = 0;
  const report = (warning: string, away: boolean): void => {
    if (warning !== warned.warning || away !== warned.away) warn(warning, away);
    warned = { warning, away };
  };

  const helper = await openOutputHelper<Status>({
    ...context,
    script: "drive.py",
    argument: topic,
    python: options.python,
    label: `the publisher of ${topic}`,
    stops: () => [ZERO],
    isAtRest: () => !moving,
    onStatus(status) {
      if (status.joins > joins) report(`A subscriber of ${topic} has joined.`, true);
      joins = status.joins;
      report(warningOf(topic, status), status.types.length === 0 || !status.matched);
    },
    onFailure: () => report(`The publisher of ${topic} has failed, and is starting again.`, true),
  });
  return {
    write(twist) {
      moving = twist.vx !== 0 || twist.vy !== 0 || twist.wz !== 0;
      helper.send(twist);
    },
    close: helper.close,
  };
}

function warningOf(topic: string, { types, nodes, matched }: Status): string {
  if (types.length === 0) return `Nobody listens to ${topic}. Is the base running?`;
  if (nodes.every((node) => node === "behavior_server"))
    return `Only Nav2's AssistedTeleop reads ${topic}, and only during a goal. Drive the base's cmd_vel instead.`;
  const other = types.find((type) => !KNOWN_TYPES.includes(type));
  if (other) return `A subscriber of ${topic} wants ${other}, and only Twist and TwistStamped can be sent.`;
  if (types.length > 1)
    return `${topic} has subscribers of both Twist and TwistStamped. Only TwistStamped is sent.`;
  return matched
    ? ""
    : `No subscriber of ${topic} has connected. Its QoS must be volatile, with no deadline.`;
}
