import { fromBinary } from "@bufbuild/protobuf";
import { unpackLcmSchema } from "../../protocol/encodings/lcm/schema.ts";
import { FrameSchema } from "../../protocol/gen/reins/v1/channel_pb.ts";
import { encoderFor, pictureIn, poseByMembers } from "../adapters/lcm/shapes.ts";
import { pictureReader } from "../adapters/messages/pictures.ts";
import { isPlaced, standardEncoder, standardEncoding } from "../adapters/messages/standard.ts";
import { BUILT_IN } from "../bridge/channels/settings.ts";
import { type Encoder, preEncoded, type Robot, type RxPort, rx } from "../index.ts";
import { ENCODING_KEY, SCHEMA_KEY } from "../record/topics.ts";
import { offerCamera } from "./camera.ts";
import { codecOf } from "./codecs.ts";
import type { Topic } from "./formats/blocks.ts";
import type { ReplayedMap } from "./map.ts";
import type { Outlet } from "./outlet.ts";
import type { History } from "./recording.ts";

/** Above any sensor's rate, so that every message is delivered. */
const EVERY_MESSAGE = { maxHz: 100_000, paced: true, resendOnSubscribe: true };
const NEWEST = { delivery: "latest", maxHz: 30, resendOnSubscribe: true } as const;
const BULKY = /^(voxels|costmap)\./;

const LAST_MESSAGE: History = { standsAlone: () => true, reachNs: 1n };

/**
 * Offers one topic: pictures as a camera, and anything else as a channel of its own name. What a panel
 * can draw gets a second channel, such as "/odom:pose". It throws for a topic that cannot be shown.
 */
export async function offerTopic(robot: Robot, topic: Topic, map: ReplayedMap): Promise<Outlet> {
  const type = topic.schema?.name ?? "";
  const encoding = topic.metadata?.get(ENCODING_KEY);
  const given = topic.name.replace(/\s/g, "_");
  const name = BUILT_IN.has(given) && BUILT_IN.get(given)?.encoding !== encoding ? `/${given}` : given;
  if (encoding && type === FrameSchema.typeName) return offerFrames(robot, name, encoding, topic);

  const { encoder, decode } = await codecOf(topic);
  const lcm = topic.schema?.encoding === "lcm" ? unpackLcmSchema(topic.schema.data) : undefined;
  const readPicture = lcm ? pictureIn(lcm) : pictureReader(type);
  if (readPicture) return offerCamera(robot, name, (data) => readPicture(withBytes(decode(data))));

  const mirrorsRos = ["cdr", "ros1", "lcm"].includes(topic.messageEncoding);
  const standard =
    (mirrorsRos && standardEncoding(type)) || (lcm && poseByMembers(lcm) && "pose.json.v1") || "";
  const own = addChannel(robot, name, encoder, standard);
  const shownName = `${name}:${standard.split(".")[0]}`;
  let shown: (Partial<Outlet> & Pick<Outlet, "send">) | undefined;
  if (isPlaced(standard) && standardEncoding(type))
    shown = {
      send: map.addLayer(name, shownName, { type, encoding: standard, decode }, optionsFor(standard)),
    };
  else if (isPlaced(standard) || /^(stats|joints|gps)\./.test(standard)) {
    const drawn = lcm
      ? encoderFor(lcm, standard, map.frames)
      : standardEncoder(type, standard, decode, map.frames);
    shown = { send: addChannel(robot, shownName, drawn, standard).send };
  } else if (mirrorsRos) shown = map.outletFor(name, type, decode);
  return {
    ...LAST_MESSAGE,
    ...shown,
    send(data) {
      own.send(data);
      shown?.send(data);
    },
  };
}

function optionsFor(shownAs: string): typeof NEWEST | typeof EVERY_MESSAGE {
  return BULKY.test(shownAs) ? NEWEST : EVERY_MESSAGE;
}

function addChannel<T>(robot: Robot, name: string, encoder: Encoder<T>, shownAs: string): RxPort<T> {
  return robot.addChannel(name, rx(encoder, optionsFor(shownAs))) as RxPort<T>;
}

/** A channel from a black box. */
function offerFrames(robot: Robot, name: string, encoding: string, { metadata }: Topic): Outlet {
  if (encoding === "jpeg.v1")
    return offerCamera(robot, name, (data) => ({
      format: "jpeg",
      data: fromBinary(FrameSchema, data).payload,
    }));
  const schema = Buffer.from(metadata?.get(SCHEMA_KEY) ?? "", "base64");
  const port = addChannel(robot, name, preEncoded(encoding, schema), encoding);
  return {
    ...LAST_MESSAGE,
    send(data) {
      const { payload, meta } = fromBinary(FrameSchema, data);
      port.send({ payload, meta });
    },
  };
}

/** JSON holds a picture's bytes as base64. */
function withBytes(message: unknown): Record<string, unknown> {
  const fields = message as Record<string, unknown>;
  return typeof fields.data === "string" ? { ...fields, data: Buffer.from(fields.data, "base64") } : fields;
}
