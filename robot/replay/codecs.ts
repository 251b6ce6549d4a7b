import { cdrDecoder } from "../../protocol/encodings/cdr.ts";
import { fromJsonText } from "../../protocol/encodings/json.ts";
import { decodeLcm } from "../../protocol/encodings/lcm/decode.ts";
import { lcmEncodingId, unpackLcmSchema } from "../../protocol/encodings/lcm/schema.ts";
import { protobufDecoder } from "../../protocol/encodings/protobuf.ts";
import { PROTOBUF_SUFFIX } from "../../protocol/encodings/schema-ids.ts";
import { cdr, type Encoder, preEncoded } from "../index.ts";
import { ENCODING_KEY } from "../record/topics.ts";
import type { Topic } from "./formats/blocks.ts";
import { msgText, ros1Types, ros2Definition } from "./ros-definitions.ts";
import { ros1ToCdr } from "./ros1-to-cdr.ts";

export interface Codec {
  /** Makes a recorded message into a channel's frame. */
  encoder: Encoder<Uint8Array>;
  decode(data: Uint8Array): unknown;
}

/** It throws for a topic that Reins cannot read. */
export async function codecOf({ messageEncoding, schema, metadata }: Topic): Promise<Codec> {
  if (messageEncoding === "json") {
    const encoder = preEncoded(metadata?.get(ENCODING_KEY) ?? "json.v1");
    return { encoder, decode: (data) => fromJsonText(new TextDecoder().decode(data)) };
  }
  if (messageEncoding === "protobuf" && schema?.encoding === "protobuf") {
    const encoder = preEncoded(schema.name + PROTOBUF_SUFFIX, schema.data);
    return { encoder, decode: protobufDecoder(schema.name, schema.data) };
  }
  if (messageEncoding === "cdr" && schema) {
    const definition = await ros2Definition(schema);
    return { encoder: cdr(schema.name, definition), decode: cdrDecoder(definition) };
  }
  if (messageEncoding === "ros1" && schema?.encoding === "ros1msg") {
    const types = ros1Types(schema);
    const [definition, encode] = [msgText(schema.name, types), ros1ToCdr(schema.name, types)];
    const decodeCdr = cdrDecoder(definition);
    return {
      encoder: { ...cdr(schema.name, definition), encode },
      decode: (data) => decodeCdr(encode(data)),
    };
  }
  if (messageEncoding === "lcm") {
    if (schema?.encoding !== "lcm")
      throw new Error("its type is unknown: name your .lcm files with --lcm-schemas");
    const type = unpackLcmSchema(schema.data);
    return { encoder: preEncoded(lcmEncodingId(type), schema.data), decode: (data) => decodeLcm(type, data) };
  }
  throw new Error(
    `it is ${messageEncoding} with ${schema?.encoding || "no"} schema; Reins reads ROS 2, ROS 1, LCM, protobuf and JSON`,
  );
}
