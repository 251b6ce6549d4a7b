import type { Channel } from "../gen/reins/v1/channel_pb.ts";
import { decodeCostmap } from "./costmap.ts";
import { checkedFix } from "./gps.ts";
import { fromJsonText } from "./json.ts";
import { decodeScan } from "./scan.ts";
import { CDR_SUFFIX, LCM_SUFFIX, PROTOBUF_SUFFIX } from "./schema-ids.ts";
import type { Decoded, Meta } from "./values.ts";
import { decodeVoxels } from "./voxels.ts";

export type Decode<T = unknown> = (payload: Uint8Array, meta: Meta) => T | Promise<T>;

type Described = Pick<Channel, "encoding" | "schema">;

const utf8 = new TextDecoder();
const json: Decode<never> = (payload) => fromJsonText(utf8.decode(payload)) as never;

const BUILT_IN: { [Id in keyof Decoded]: Decode<Decoded[Id]> } = {
  "json.v1": json,
  "jpeg.v1": (payload) => payload,
  "pose.json.v1": json,
  "gps.json.v1": (payload, meta) => checkedFix(json(payload, meta)),
  "path.json.v1": json,
  "stats.json.v1": json,
  "chat.json.v1": json,
  "text.json.v1": json,
  "bool.json.v1": json,
  "point.json.v1": json,
  "progress.json.v1": json,
  "frames.json.v1": json,
  "joints.json.v1": json,
  "markers.json.v1": json,
  "model.json.v1": json,
  "scan.f32.v1": decodeScan,
  "costmap.zlib.v1": decodeCostmap,
  "voxels.zlib.v1": decodeVoxels,
};

const decoders = new Map<string, Decode>(Object.entries(BUILT_IN));

/** Each is loaded when a channel first needs it. */
const BY_SCHEMA: Record<string, (type: string, schema: Uint8Array) => Promise<Decode>> = {
  [CDR_SUFFIX]: async (_type, schema) => (await import("./cdr.ts")).cdrDecoder(utf8.decode(schema)),
  [PROTOBUF_SUFFIX]: async (type, schema) => (await import("./protobuf.ts")).protobufDecoder(type, schema),
  [LCM_SUFFIX]: async (_type, schema) => {
    const [{ decodeLcm }, { unpackLcmSchema }] = await Promise.all([
      import("./lcm/decode.ts"),
      import("./lcm/schema.ts"),
    ]);
    const unpacked = unpackLcmSchema(schema);
    return (payload) => decodeLcm(unpacked, payload);
  },
};

const compiled = new WeakMap<Described, Promise<Decode>>();

/** Teaches this page an encoding. A second use of an id throws. */
export function registerDecoder<T>(id: string, decode: Decode<T>): void {
  if (decoders.has(id)) throw new Error(`the decoder for "${id}" is defined already`);
  decoders.set(id, decode);
}

/** A frame's value, or the payload itself when the encoding is unknown. Pass the same channel each time: its schema is read once. */
export async function decodeFrame(
  channel: Described,
  payload: Uint8Array,
  meta: Meta = {},
): Promise<unknown> {
  const decode = decoders.get(channel.encoding) ?? (await schemaDecoder(channel));
  return decode ? decode(payload, meta) : payload;
}

function schemaDecoder(channel: Described): Promise<Decode> | undefined {
  const { encoding, schema } = channel;
  for (const [suffix, compile] of Object.entries(BY_SCHEMA)) {
    if (encoding.endsWith(suffix) && !compiled.has(channel))
      compiled.set(channel, compile(encoding.slice(0, -suffix.length), schema));
  }
  return compiled.get(channel);
}
