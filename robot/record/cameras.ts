import { create, toBinary } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { CompressedVideoSchema } from "../../protocol/gen/foxglove/compressed_video_pb.ts";
import { FrameSchema } from "../../protocol/gen/reins/v1/channel_pb.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { CameraFrame, CameraTap, Media } from "../bridge/video/types.ts";
import type { Entry } from "./segment.ts";
import { frameTopic, protobufTopic } from "./topics.ts";

/** One frame as an MCAP message. Its `video` says whether it needs the frames before it. */
export type CameraMessage = Omit<Entry, "timeNs">;

/** Makes a camera into MCAP messages until the signal aborts. The first needs no earlier one. */
export function recordCamera(
  robot: Pick<Media, "tapCamera">,
  name: string,
  quality: CameraTap["quality"],
  write: (message: CameraMessage, frame: CameraFrame) => void,
  signal: AbortSignal,
): void {
  const topics = { h264: protobufTopic(name, CompressedVideoSchema), jpeg: frameTopic(name, "jpeg.v1") };
  const messageOf = ({ format, data, key, width, height, captureMs }: CameraFrame): CameraMessage => {
    const topic = topics[format];
    if (format === "jpeg") {
      const meta = { w: width, h: height };
      const frame = { channel: name, encoding: "jpeg.v1", payload: data, meta, captureMs };
      return { topic, data: toBinary(FrameSchema, create(FrameSchema, frame)) };
    }
    const timestamp = timestampFromMs(Math.round(Date.now() - (monotonicMs() - captureMs)));
    const video = create(CompressedVideoSchema, { timestamp, frameId: name, data, format });
    return { topic, data: toBinary(CompressedVideoSchema, video), video: key ? "key" : "delta" };
  };
  robot.tapCamera(name, { quality, onFrame: (frame) => write(messageOf(frame), frame) }, signal);
}
