import { isDeepStrictEqual } from "node:util";
import { create, toBinary } from "@bufbuild/protobuf";
import { type Channel, FrameSchema } from "../../protocol/gen/reins/v1/channel_pb.ts";
import type { TappedFrame } from "../bridge/channels/channels.ts";
import type { Topic } from "./segment.ts";
import { channelTopic } from "./topics.ts";

/** Returns what makes one channel's frames into MCAP messages. They share a topic until the channel changes. */
export function channelMessages(name: string): (frame: TappedFrame) => { topic: Topic; data: Uint8Array } {
  let last: { channel: Channel; topic: Topic } | undefined;
  return ({ channel, payload, meta, captureMs }) => {
    if (!last || !isDeepStrictEqual(last.channel, channel)) last = { channel, topic: channelTopic(channel) };
    const { topic } = last;
    if (topic.schema?.name !== FrameSchema.typeName) return { topic, data: payload };
    const frame = { channel: name, encoding: channel.encoding, payload, meta: meta as never, captureMs };
    return { topic, data: toBinary(FrameSchema, create(FrameSchema, frame)) };
  };
}
