/** How a channel or a camera is declared in an MCAP file. */
import type { DescMessage } from "@bufbuild/protobuf";
import { CDR_SUFFIX, PROTOBUF_SUFFIX } from "../../protocol/encodings/schema-ids.ts";
import { type Channel, FrameSchema } from "../../protocol/gen/reins/v1/channel_pb.ts";
import { protobuf } from "../bridge/channels/codecs.ts";
import { schemaOfEncoding } from "./schemas.ts";
import type { Topic } from "./segment.ts";

/** Keys of an MCAP channel's metadata, by which a replay restores the channel. */
export const ENCODING_KEY = "reins.encoding";
export const SCHEMA_KEY = "reins.schema";

/** JSON, ROS 2 and protobuf are kept as MCAP's tools know them, and anything else inside a Frame. */
export function channelTopic({ name, encoding, schema }: Channel): Topic {
  if (/(^|\.)json\.v1$/.test(encoding)) {
    const metadata = { [ENCODING_KEY]: encoding };
    return { name, messageEncoding: "json", schema: schemaOfEncoding(encoding), metadata };
  }
  if (encoding.endsWith(CDR_SUFFIX)) {
    const type = encoding
      .slice(0, -CDR_SUFFIX.length)
      .replace(/^(\w+)\.(\w+)$/, "$1.msg.$2")
      .replaceAll(".", "/");
    return { name, messageEncoding: "cdr", schema: { name: type, encoding: "ros2msg", data: schema } };
  }
  if (encoding.endsWith(PROTOBUF_SUFFIX)) {
    const type = encoding.slice(0, -PROTOBUF_SUFFIX.length);
    return { name, messageEncoding: "protobuf", schema: { name: type, encoding: "protobuf", data: schema } };
  }
  return frameTopic(name, encoding, schema);
}

export function protobufTopic(name: string, message: DescMessage): Topic {
  const data = protobuf(message).schema as Uint8Array;
  return {
    name,
    messageEncoding: "protobuf",
    schema: { name: message.typeName, encoding: "protobuf", data },
  };
}

export function frameTopic(name: string, encoding: string, schema: Uint8Array = new Uint8Array()): Topic {
  const metadata = { [ENCODING_KEY]: encoding, [SCHEMA_KEY]: Buffer.from(schema).toString("base64") };
  return { ...protobufTopic(name, FrameSchema), metadata };
}
