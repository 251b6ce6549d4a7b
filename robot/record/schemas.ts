/**
 * JSON Schemas for the black box. Viewers such as Lichtblick build their types from these, and take only
 * objects with `properties` and fields with a single `type`.
 */

import type { Topic } from "./segment.ts";

type Schema = { type: string; properties?: Record<string, Schema>; items?: Schema };

const [text, number, flag] = [{ type: "string" }, { type: "number" }, { type: "boolean" }];
const object = (properties: Record<string, Schema>): Schema => ({ type: "object", properties });
const list = (items: Schema): Schema => ({ type: "array", items });
const twist = object({ vx: number, vy: number, wz: number });

/** By the topic's name after "/reins/". */
const EVENTS = {
  command: object({ driver: text, sequence: number, twist, refused: text }),
  output: object({ twist, cause: text }),
  lease: object({ driver: text, cause: text }),
  stream: object({ driver: text, name: text, values: list(number) }),
  publish: object({ sender: text, channel: text, json: text }),
  call: object({ sender: text, method: text, json: text }),
  cancel: object({ cause: text }),
  state: object({
    driver: text,
    latched_by: text,
    local: flag,
    last_stop: object({ cause: text, message: text }),
    epoch: number,
    warning: text,
    goal: object({ sender: text, channel: text, following: flag }),
    moving_by_itself: flag,
    alarm: text,
  }),
  audience: object({ guests: list(object({ name: text, role: text })) }),
  mark: object({ incident: text, cause: text, by: text, note: text }),
  skipped: object({ channel: text, messages: number, camera: flag }),
  lost: object({ messages: number }),
  // An episode's: see episodes/format.ts.
  episode: object({
    version: number,
    id: text,
    robot: text,
    task: text,
    by: text,
    clock_ms: number,
    cameras: list(text),
    base: flag,
    streams: list(
      object({
        name: text,
        kind: text,
        group: text,
        axes: list(object({ name: text, min: number, max: number, rate: number })),
      }),
    ),
  }),
  episode_event: object({ event: text, text }),
  action: object({
    stream: text,
    values: list(number),
    cause: text,
    by: text,
    person: flag,
    camera: text,
    frame_capture_ms: number,
    earlier: flag,
  }),
  driver: object({ name: text, person: flag }),
  odometry: twist,
};

/** The built-in encodings whose values have fixed fields. */
const ENCODINGS = new Map([
  ["pose.json.v1", object({ x: number, y: number, z: number, yaw: number, ts: number })],
  ["point.json.v1", object({ x: number, y: number, z: number, yaw: number })],
  ["chat.json.v1", object({ from: text, text, ts: number })],
]);

export type EventName = keyof typeof EVENTS;

function mcapSchema(name: string, schema: Schema): NonNullable<Topic["schema"]> {
  return { name: `reins.${name}`, encoding: "jsonschema", data: Buffer.from(JSON.stringify(schema)) };
}

export function eventTopic(name: EventName): Topic {
  return { name: `/reins/${name}`, messageEncoding: "json", schema: mcapSchema(name, EVENTS[name]) };
}

/** Undefined for JSON of any shape, which MCAP stores with no schema. */
export function schemaOfEncoding(encoding: string): Topic["schema"] {
  const schema = ENCODINGS.get(encoding);
  return schema && mcapSchema(encoding.replace(".json.v1", ""), schema);
}
