/** The shape of a robot file. Keys are snake_case in the file and camelCase once read. */
import { z } from "zod";
import { STREAM_KINDS } from "../../protocol/drive/streams.ts";
import { layoutSchema } from "../bridge/layout/spec.ts";
import { suggest } from "./problems.ts";

type Camel<Key> = Key extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<Camel<Tail>>}` : Key;
type Camelled<T> = { [Key in keyof T as Camel<Key>]: T[Key] };

function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const camel = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return z
    .strictObject(shape)
    .transform(
      (value) =>
        Object.fromEntries(Object.entries(value).map(([key, inner]) => [camel(key), inner])) as Camelled<
          typeof value
        >,
    );
}

/** A heading whose entries are all commented out is as good as absent. */
function heading<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess((value) => value ?? undefined, schema.optional()).optional();
}

function word<const Words extends readonly string[]>(...words: Words) {
  const error = ({ input }: { input?: unknown }): string =>
    `${JSON.stringify(input)} is not known here. ${suggest(String(input), words)}`;
  return z.preprocess(
    (value) => (typeof value === "string" ? value.toLowerCase() : value),
    z.enum(words, { error }),
  );
}

function number(checked: z.ZodNumber) {
  const unquote = (value: unknown): unknown =>
    typeof value === "string" && value.trim() && !Number.isNaN(+value) ? +value : value;
  return z.preprocess(unquote, checked).optional();
}

const SWITCH_WORDS = new Map(
  Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }),
);
const flag = z
  .preprocess((value) => SWITCH_WORDS.get(String(value).toLowerCase()) ?? value, z.boolean())
  .optional();
const required = z.string().trim().min(1);
const text = required.optional();
const positive = number(z.number().positive());
const names = z
  .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(required))
  .optional();
const named = <Schema extends z.ZodType>(entry: Schema) => heading(z.record(z.string(), entry));

const command = z
  .array(z.string().min(1, 'is empty: put a "!" in quotes'), {
    error: 'must be a list of the program and its arguments, such as [rpicam-vid, -t, 0, -o, "-"]',
  })
  .min(1)
  .transform((argv): { argv: string[]; cwd?: string } => ({ argv }));

const anyNumber = number(z.number());
const mount = heading(
  section({ x: anyNumber, y: anyNumber, z: anyNumber, roll: anyNumber, pitch: anyNumber, yaw: anyNumber }),
);

const camera = section({
  from: text,
  command: command.optional(),
  max_hz: number(z.number().min(0.01).max(240)),
  max_width: number(z.int().min(16).max(4096)),
  max_height: number(z.int().min(16).max(4096)),
  max_bitrate: number(z.int().min(30_000, "is in bits per second, such as 2500000").max(100_000_000)),
  quality: number(z.int().min(1).max(100)),
  encode: word("robot", "farm", "farm-pull").optional(),
  encoder: text,
  size: required.regex(/^\d+x\d+$/, "must be a width and a height, such as 1280x720").optional(),
  rate: number(z.number().min(0.01).max(1000)),
  input_format: text,
  fov_degrees: number(z.number().min(5, "is in degrees, such as 70").max(170)),
  mount,
});

const channel = section({
  from: text,
  to: text,
  type: text,
  encoding: text,
  delivery: word("reliable", "latest", "lossy").optional(),
  max_hz: positive,
  paced: flag,
  resend_on_subscribe: flag,
  params: named(z.json()),
  publish: word("none", "shared").optional(),
  required_scope: text,
  moves: flag,
});

const obstacles = section({
  from: names,
  margin: anyNumber,
  crawl: anyNumber,
  timeout_ms: number(z.int()),
  min_height: anyNumber,
  max_height: anyNumber,
  base_frame: text,
  mount,
});

const stream = section({
  kind: word(...STREAM_KINDS),
  to: required,
  axes: z
    .array(
      section({
        name: required,
        min: number(z.number()),
        max: number(z.number()),
        rate: number(z.number()),
        grips: flag,
      }),
    )
    .optional(),
  group: text,
  frame: text,
  closes_at: word("min", "max").optional(),
  max_effort: positive,
  type: text,
  members: names,
});

/** Chosen by the value's shape, so that a mistake is reported at its own key and not as a failed union. */
const streams = z
  .unknown()
  .transform((value, context) => {
    const isList = typeof value === "string" || Array.isArray(value);
    const { data, error } = (isList ? names : named(stream)).safeParse(value, { reportInput: true });
    for (const issue of error?.issues ?? []) context.issues.push(issue as z.core.$ZodRawIssue);
    return data;
  })
  .optional();

const drive = section({
  to: text,
  type: text,
  local: text,
  odometry: text,
  cancel: names,
  lock: text,
  max_linear: number(z.number()),
  max_angular: number(z.number()),
  boost: number(z.number()),
  watchdog_ms: number(z.int()),
  publish_hz: number(z.number()),
  max_age_ms: number(z.int()),
  max_video_age_ms: number(z.int()),
  stop_within_ms: number(z.int()),
  needs_picture: flag,
  max_reverse: number(z.number()),
  rear_camera: text,
  full_speed_delay_ms: number(z.int()),
  max_acceleration: number(z.number()),
  max_angular_acceleration: number(z.number()),
  footprint: z
    .union([z.number(), z.array(z.tuple([z.number(), z.number()]))], {
      error:
        "must be a radius, or the corners in order, such as [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]",
    })
    .optional(),
  braking: number(z.number()),
  reaction_ms: number(z.int()),
  obstacles: heading(obstacles),
  streams,
  joint_states: text,
});

export const robotFileSchema = section({
  version: z.literal([1, "1"], "must be 1: a later version of Reins wrote this file").optional(),
  id: required,
  cameras: named(camera),
  audio: heading(section({ microphone: text, speaker: text })),
  media_passphrase_file: text,
  channels: named(channel),
  drive: heading(drive),
  indicator: text,
  help: heading(section({ service: required, type: text, reason: text, status: text })),
  layout: heading(layoutSchema),
  pin: word("local", "everywhere").optional(),
  consent: word("auto", "ask").optional(),
  api: heading(section({ sockets: named(required), image: text, pin_daemon: text, local: text, ble: text })),
  record: heading(
    section({
      channels: names,
      max_mb: number(z.number().min(1)),
      before_s: number(z.number().min(1).max(3600)),
      after_s: number(z.number().min(1).max(3600)),
      incidents_mb: number(z.number().min(1)),
    }),
  ),
  episodes: heading(
    section({
      folder: text,
      cameras: names,
      channels: names,
      max_s: number(z.number().min(1).max(3600)),
      max_mb: number(z.number().min(1)),
    }),
  ),
  ros2: heading(section({ namespace: text, map_frame: text, python: text })),
  lcm: heading(
    section({
      url: text,
      schemas: names,
      twist: heading(section({ vx: text, vy: text, wz: text })),
      joint_states: heading(section({ member: text, names })),
    }),
  ),
});

export type RobotFile = z.output<typeof robotFileSchema>;

export type StreamEntry = z.output<typeof stream>;

export type ChannelEntry = z.output<typeof channel>;
