/** Where twists and times lie in a robot's own LCM types. */
import type { LcmSchema } from "../../../protocol/encodings/lcm/schema.ts";
import type { Point, Twist } from "../../index.ts";

/** For each speed, the member that holds it, such as "linear.x". A base that cannot strafe has no vy. */
export type TwistMembers = Partial<Record<keyof Twist, string>>;

type Message = Record<string, unknown>;

const USUAL: TwistMembers[] = [
  { vx: "linear.x", vy: "linear.y", wz: "angular.z" },
  { vx: "twist.linear.x", vy: "twist.linear.y", wz: "twist.angular.z" },
  { vx: "vx", vy: "vy", wz: "wz" },
  { vx: "vx", wz: "wz" },
];

/** The type of a member that is no array. */
export function typeAt({ type, structs }: LcmSchema, path: string): string | undefined {
  const inner = (outer: string | undefined, name: string): string | undefined =>
    structs[outer ?? ""]?.find((field) => field[0] === name && field.length === 2)?.[1];
  return path.split(".").reduce(inner, type);
}

/** The first of the members that is no speed in this type. */
export function firstNonSpeedMember(schema: LcmSchema, members: TwistMembers): string | undefined {
  return Object.values(members).find((path) => !/^(float|double)$/.test(typeAt(schema, path) ?? ""));
}

/** The given members, or else the usual ones. It throws when they do not fit the type. */
export function twistMembers(schema: LcmSchema, given: TwistMembers = {}): TwistMembers {
  const found = (Object.keys(given).length > 0 ? [given] : USUAL).find(
    (members) => !firstNonSpeedMember(schema, members),
  );
  if (found) return found;
  const wrong = firstNonSpeedMember(schema, given);
  const members = schema.structs[schema.type]?.map(([name]) => name).join(", ");
  throw new Error(
    wrong
      ? `${schema.type} has no float or double called "${wrong}"; its members are ${members}`
      : `say in lcm.twist which members of ${schema.type} hold vx, vy and wz; it has ${members}`,
  );
}

/** Where a type holds a measured velocity, if it does: as Odometry does, or as a command would. */
export function velocityMembers(schema: LcmSchema, given: TwistMembers = {}): TwistMembers | undefined {
  const odometry = { vx: "twist.twist.linear.x", vy: "twist.twist.linear.y", wz: "twist.twist.angular.z" };
  return [odometry, given, ...USUAL].find(
    (members) => Object.keys(members).length > 0 && !firstNonSpeedMember(schema, members),
  );
}

export function readTwist(message: Message, members: TwistMembers): Twist {
  const speed = (path: string | undefined): number =>
    path === undefined
      ? 0
      : (path.split(".").reduce((outer, name) => outer[name] as Message, message) as unknown as number);
  return { vx: speed(members.vx), vy: speed(members.vy), wz: speed(members.wz) };
}

export function twistMessage(twist: Twist, members: TwistMembers): Message {
  const message: Message = {};
  for (const [speed, path] of Object.entries(members)) fill(message, path, twist[speed as keyof Twist]);
  return message;
}

/** A copy with the time in `utime` or `header.stamp`, where the type has them and the message leaves them out. */
export function stamped(schema: LcmSchema, message: Message, nowMs: number): Message {
  const copy = structuredClone(message);
  const nanoseconds = (nowMs % 1000) * 1e6;
  const times = {
    utime: nowMs * 1000,
    "header.stamp.sec": Math.floor(nowMs / 1000),
    "header.stamp.nsec": nanoseconds,
    "header.stamp.nanosec": nanoseconds,
  };
  const givenStamp = (message.header as Message | undefined)?.stamp !== undefined;
  for (const [path, time] of Object.entries(times)) {
    const wanted =
      path === "utime" ? typeAt(schema, path) === "int64_t" : !givenStamp && typeAt(schema, path);
    if (wanted) fill(copy, path, time);
  }
  return copy;
}

/** Sets a member that has no value yet. */
export function fill(message: Message, path: string, value: number): void {
  const [name = "", ...rest] = path.split(".");
  message[name] ??= rest.length > 0 ? {} : value;
  if (rest.length > 0 && typeof message[name] === "object")
    fill(message[name] as Message, rest.join("."), value);
}

/** A published value as a message: a clicked point as a pose or a point, and a bare value as `data`. */
export function outgoing(schema: LcmSchema, encoding: string, value: unknown, frame: string): Message {
  const has = (path: string): boolean => typeAt(schema, path) !== undefined;
  if (encoding === "point.json.v1") {
    const { x, y, z = 0, yaw = 0 } = value as Point;
    const header = has("header.frame_id") ? { header: { frame_id: frame } } : {};
    const pose = { position: { x, y, z }, orientation: { z: Math.sin(yaw / 2), w: Math.cos(yaw / 2) } };
    if (has("pose.position.x")) return { ...header, pose };
    if (has("position.x")) return pose;
    return has("point.x")
      ? { ...header, point: { x, y, z } }
      : Object.fromEntries(
          Object.entries({ x, y, z, yaw, theta: yaw }).filter(([name]) => /^[xy]$/.test(name) || has(name)),
        );
  }
  if (typeof value === "object" && value !== null) return value as Message;
  // A button sends true, which asks for a message with nothing set.
  return has("data") || value !== true ? { data: value } : {};
}
