import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { fromBinary } from "@bufbuild/protobuf";
import rosmsg from "@foxglove/rosmsg";
import { MessageWriter } from "@foxglove/rosmsg2-serialization";
import { decodeFrame } from "../../protocol/encodings/decode.ts";
import { CompressedVideoSchema } from "../../protocol/gen/foxglove/compressed_video_pb.ts";
import { FrameSchema } from "../../protocol/gen/reins/v1/channel_pb.ts";
import { reasonOf } from "../../protocol/rpc/reason.ts";
import { MessageType } from "../adapters/ros2/message-type.ts";
import { ENCODING_KEY, SCHEMA_KEY } from "../record/topics.ts";
import { codecOf } from "../replay/codecs.ts";
import type { Message, Topic } from "../replay/formats/blocks.ts";
import { h264ToJpeg } from "../replay/h264-to-jpeg.ts";
import { type OpenOptions, openRecording } from "../replay/open.ts";
import { ros2Definition } from "../replay/ros-definitions.ts";
import { BY_ENCODING, type Conversion, JSON_TEXT, TWIST } from "./ros-messages.ts";
import { type BagTopic, Ros2Bag } from "./ros2-bag.ts";

const WITH_TWIST = ["/reins/output", "/reins/command"];
const LATCHED = /^nav_msgs\/msg\/OccupancyGrid |\/(tf_static|robot_description)$/;

interface Output extends BagTopic {
  serialize(message: Message): Uint8Array | Promise<Uint8Array | undefined>;
}

/** Writes a black box, or another recording, as a ROS 2 bag in a new folder. Resolves with the bag's topics. */
export async function exportBag(
  paths: string[],
  folder: string,
  options: OpenOptions,
): Promise<Ros2Bag["topics"]> {
  if (existsSync(folder)) throw new Error(`${folder} exists already: name another folder, or move it away`);
  await using stack = new AsyncDisposableStack();
  const recording = stack.adopt(await openRecording(paths, options), (opened) => opened.close());
  const reported = new Set<string>();
  const report = ({ name }: Topic, error: unknown): void => {
    if (!reported.has(name))
      options.log.warn(`messages on ${JSON.stringify(name)} are left out: ${reasonOf(error)}`);
    reported.add(name);
  };
  const life = stack.adopt(new AbortController(), (controller) => controller.abort());
  // Each file lists a camera anew, and they share its decoder.
  const decoders = new Map<string, ReturnType<typeof h264ToJpeg>>();
  const cameraOutputs = async ({ name }: Topic): Promise<Output[]> => {
    const toJpeg = decoders.get(name) ?? h264ToJpeg(life.signal);
    decoders.set(name, toJpeg);
    const decode = (message: Uint8Array): ReturnType<typeof toJpeg> => {
      const { format, data } = fromBinary(CompressedVideoSchema, message);
      if (format !== "h264") throw new Error(`its video is ${format}, and only H.264 is exported`);
      return toJpeg([data]);
    };
    return [await converted(name, BY_ENCODING.get("jpeg.v1") as Conversion, decode)];
  };
  const outputs = new Map<Topic, Output[]>();
  const uniqueName = nameGiver();
  for (const topic of recording.topics) {
    const isVideo =
      topic.messageEncoding === "protobuf" && topic.schema?.name === CompressedVideoSchema.typeName;
    const found = await (isVideo ? cameraOutputs : outputsOf)(topic).catch(
      (error) => void report(topic, error),
    );
    outputs.set(topic, found?.map((output) => ({ ...output, name: uniqueName(output) })) ?? []);
  }

  // A black box is for its owner's eyes only.
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    using bag = new Ros2Bag(folder);
    for await (const message of recording.messages()) {
      for (const output of outputs.get(message.topic) ?? []) {
        const data = await Promise.try(output.serialize, message).catch((error) =>
          report(message.topic, error),
        );
        if (data) bag.write(output, message.timeNs, data);
      }
    }
    if (bag.topics.size === 0) throw new Error("no message can be exported");
    bag.finish();
    return bag.topics;
  } catch (error) {
    await rm(folder, { recursive: true });
    throw error;
  }
}

/** Returns what makes a ROS name of a channel's. Two channels never get the same one. */
function nameGiver(): (output: Output) => string {
  const owners = new Map<string, string>();
  return ({ name, type }) => {
    const parts = name
      .split("/")
      .filter(Boolean)
      .map((part) => part.replace(/[\W_]+/g, "_").replace(/^\d/, "_$&"));
    const [base, owner] = [`/${parts.join("/") || "channel"}`, `${name} ${type}`];
    let given = base;
    for (let count = 2; (owners.get(given) ?? owner) !== owner; count++) given = `${base}_${count}`;
    owners.set(given, owner);
    return given;
  };
}

async function outputsOf(topic: Topic): Promise<Output[]> {
  const { name, messageEncoding, schema, metadata } = topic;
  if (messageEncoding === "ros1") throw new Error('they are of ROS 1, which "rosbags-convert" translates');
  if (messageEncoding === "cdr" && schema)
    return [outputOf(name, schema.name, await ros2Definition(schema), ({ data }) => data)];
  const encoding = metadata?.get(ENCODING_KEY) ?? "";
  const channel = { encoding, schema: Buffer.from(metadata?.get(SCHEMA_KEY) ?? "", "base64") };
  const decodeWrapped = (data: Uint8Array): Promise<unknown> => {
    const { payload, meta } = fromBinary(FrameSchema, data);
    return decodeFrame(channel, payload, meta);
  };
  const decode =
    encoding && schema?.name === FrameSchema.typeName ? decodeWrapped : (await codecOf(topic)).decode;
  const conversions = [BY_ENCODING.get(encoding) ?? JSON_TEXT, ...(WITH_TWIST.includes(name) ? [TWIST] : [])];
  return Promise.all(conversions.map((conversion) => converted(name, conversion, decode)));
}

async function converted(
  name: string,
  { type, suffix = "", convert }: Conversion,
  decode: (data: Uint8Array) => unknown,
): Promise<Output> {
  const definition = await ros2Definition({ name: type, encoding: "", data: new Uint8Array() });
  const [ours, library] = [
    new MessageType(type, definition),
    new MessageWriter(rosmsg.parse(definition, { ros2: true })),
  ];
  return outputOf(name + suffix, type, definition, async ({ data, timeNs }) => {
    const stamp = { sec: Number(timeNs / 1_000_000_000n), nanosec: Number(timeNs % 1_000_000_000n) };
    const value = await decode(data);
    if (value === undefined) return undefined;
    const message = convert(value as never, { stamp, frame_id: "map" });
    // The library is quick with large arrays, but cuts short any text beyond ASCII.
    return type === JSON_TEXT.type ? ours.encode(message) : library.writeMessage(message);
  });
}

function outputOf(name: string, type: string, definition: string, serialize: Output["serialize"]): Output {
  return { name, type, definition, serialize, latched: LATCHED.test(`${type} ${name}`) };
}
