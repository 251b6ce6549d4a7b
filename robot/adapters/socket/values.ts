import { z } from "zod";
import { fromJsonText } from "../../../protocol/encodings/json.ts";
import { MARKER_SHAPES } from "../../../protocol/encodings/scene.ts";
import type { Sent } from "../../bridge/channels/built-in.ts";

/** It is parsed on the event loop that carries the commands. */
const MAX_JSON_LENGTH = 2 ** 20;

const number = z.number();
const origin = z.tuple([number, number, number]);
const pose3d = z.tuple([number, number, number, number, number, number, number]);
/** These two take NaN and the infinities too. */
const float = z.custom<number>((value) => typeof value === "number", "expected a number");
const floats = z
  .custom<number[]>(
    (list) => Array.isArray(list) && list.every((item) => typeof item === "number"),
    "expected a list of numbers",
  )
  .transform((list) => Float32Array.from(list));

/** What JSON must look like for each built-in encoding. A page would otherwise be the first to find a mistake. */
const SHAPES: Record<keyof Sent, z.ZodType> = {
  "json.v1": z.unknown(),
  "pose.json.v1": z.object({
    x: number,
    y: number,
    yaw: number,
    z: number.optional(),
    ts: number.optional(),
  }),
  "gps.json.v1": z
    .object({
      latitude: float,
      longitude: float,
      altitudeM: float.nullish(),
      headingDeg: float.nullish(),
      accuracyM: float.nullish(),
    })
    .nullable(),
  "path.json.v1": z.array(z.tuple([number, number])),
  "stats.json.v1": z.record(z.string(), z.unknown()),
  "chat.json.v1": z.object({ from: z.string(), text: z.string(), ts: number.optional() }),
  "text.json.v1": z.string(),
  "bool.json.v1": z.boolean(),
  "point.json.v1": z.object({ x: number, y: number, z: number.optional(), yaw: number.optional() }),
  "progress.json.v1": z.object({
    id: z.string(),
    state: z.enum(["running", "cancelling", "succeeded", "aborted", "cancelled", "lost"]),
    target: z.object({ x: number, y: number, yaw: number.optional() }).optional(),
    feedback: z.unknown().optional(),
    result: z.unknown().optional(),
  }),
  "frames.json.v1": z.object({
    fixed: z.string(),
    frames: z.array(z.object({ name: z.string(), parent: z.string().optional(), pose: pose3d.optional() })),
  }),
  "joints.json.v1": z.record(z.string(), number),
  "markers.json.v1": z.object({
    markers: z.array(
      z.object({
        id: z.string(),
        revision: number.optional(),
        shape: z.enum(MARKER_SHAPES),
        pose: pose3d,
        scale: z.tuple([number, number, number]),
        color: z.tuple([number, number, number, number]),
        points: z.array(number).optional(),
        colors: z.array(number).optional(),
        text: z.string().optional(),
      }),
    ),
  }),
  "model.json.v1": z.object({ urdf: z.string() }),
  "scan.f32.v1": z.object({
    angleMin: number,
    angleIncrement: number,
    rangeMin: number,
    rangeMax: number,
    ranges: floats,
    origin: origin.optional(),
    sensor: pose3d.optional(),
  }),
  "costmap.zlib.v1": z
    .object({ w: z.int().positive(), h: z.int().positive(), res: number.positive(), origin, cells: floats })
    .refine(({ w, h, cells }) => cells.length === w * h, "expected w × h cells")
    .transform((map) => ({ ...map, cells: Uint8Array.from(map.cells) })),
  "voxels.zlib.v1": z.object({ points: floats }),
};

export function takesJson(encoding: string): encoding is keyof Sent {
  return Object.hasOwn(SHAPES, encoding);
}

/** The message that a built-in encoder takes. It throws with what is wrong. */
export function messageFrom(json: string, encoding: string): unknown {
  if (!takesJson(encoding)) throw new Error(`Reins has no encoder for ${encoding}, so send an encoded frame`);
  if (json.length > MAX_JSON_LENGTH)
    throw new Error("this JSON is over 1 MiB, so send it as an encoded frame");
  const { data, error } = SHAPES[encoding].safeParse(fromJsonText(json));
  if (!error) return data;
  const [issue] = error.issues;
  throw new Error(`this is no ${encoding}: ${[...(issue?.path ?? []), issue?.message].join(": ")}`);
}
