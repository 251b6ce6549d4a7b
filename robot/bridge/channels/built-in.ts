import { z } from "zod";
import { checkedFix } from "../../../protocol/encodings/gps.ts";
import { toJsonText } from "../../../protocol/encodings/json.ts";
import { encodeScan } from "../../../protocol/encodings/scan.ts";
import type * as values from "../../../protocol/encodings/values.ts";
import type { Decoder, Encoder } from "./codec.ts";
import { encodeCostmap, encodeVoxels } from "./heavy.ts";

type Optional<T, Key extends keyof T> = Omit<T, Key> & Partial<Pick<T, Key>>;

/** What a robot sends, by encoding. A time left out is now. */
export interface Sent {
  "json.v1": unknown;
  "pose.json.v1": Optional<values.Pose, "z" | "ts">;
  /** Null says that there is no fix. Repeat a fix at least every 10 s. */
  "gps.json.v1": values.GpsFix | null;
  "path.json.v1": values.Path;
  "stats.json.v1": values.Stats;
  "chat.json.v1": Optional<values.ChatMessage, "ts">;
  "text.json.v1": string;
  "bool.json.v1": boolean;
  "point.json.v1": values.Point;
  "progress.json.v1": values.Progress;
  "frames.json.v1": values.FrameTree;
  "joints.json.v1": values.Joints;
  "markers.json.v1": values.Markers;
  "model.json.v1": values.RobotModel;
  "scan.f32.v1": Omit<values.Scan, "ranges"> & { ranges: ArrayLike<number> };
  /** In an Int8Array, -1 is unknown, as ROS has it. */
  "costmap.zlib.v1": Omit<values.Costmap, "cells"> & { cells: Uint8Array | Int8Array };
  /** `params.res` is the voxel's side, 0.05 m unless set. */
  "voxels.zlib.v1": values.PointCloud;
}

/** What a robot is given, by encoding. */
export interface Received {
  "json.v1": unknown;
  "text.json.v1": string;
  "bool.json.v1": boolean;
  "point.json.v1": values.Point;
}

const json = (value: unknown): Uint8Array => Buffer.from(toJsonText(value));

export const ENCODERS: { [Id in keyof Sent]: Pick<Encoder<Sent[Id]>, "encode"> } = {
  "json.v1": { encode: json },
  "pose.json.v1": { encode: ({ x, y, z = 0, yaw, ts = Date.now() / 1000 }) => json({ x, y, z, yaw, ts }) },
  "gps.json.v1": { encode: (fix) => json(checkedFix(fix)) },
  "path.json.v1": { encode: json },
  "stats.json.v1": { encode: json },
  "chat.json.v1": { encode: ({ from, text, ts = Date.now() / 1000 }) => json({ from, text, ts }) },
  "text.json.v1": { encode: json },
  "bool.json.v1": { encode: json },
  "point.json.v1": { encode: json },
  "progress.json.v1": { encode: json },
  "frames.json.v1": { encode: json },
  "joints.json.v1": { encode: json },
  "markers.json.v1": { encode: json },
  "model.json.v1": { encode: json },
  "scan.f32.v1": { encode: encodeScan },
  "costmap.zlib.v1": { encode: encodeCostmap },
  "voxels.zlib.v1": { encode: encodeVoxels },
};

function checked<T>(schema: z.ZodType<T>): Pick<Decoder<T>, "decode"> {
  return {
    decode(value) {
      const { data, error } = schema.safeParse(value);
      if (error)
        throw new Error(error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; "));
      return data;
    },
  };
}

const number = z.number();

export const DECODERS: { [Id in keyof Received]: Pick<Decoder<Received[Id]>, "decode"> } = {
  "json.v1": { decode: (value) => value },
  "text.json.v1": checked(z.string()),
  "bool.json.v1": checked(z.boolean()),
  "point.json.v1": checked(z.object({ x: number, y: number, z: number.optional(), yaw: number.optional() })),
};
