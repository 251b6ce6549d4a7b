import { fromBinary } from "@bufbuild/protobuf";
import { CompressedVideoSchema } from "../../../protocol/gen/foxglove/compressed_video_pb.ts";
import { FrameSchema } from "../../../protocol/gen/reins/v1/channel_pb.ts";

export interface RecordedPicture {
  format: "h264" | "jpeg";
  data: Uint8Array;
  /** It needs no earlier frame. */
  key: boolean;
}

const SEQUENCE_PARAMETER_SET = 7;

/** What reads the messages of an MCAP channel in a black box as pictures. Undefined unless the channel is a camera. */
export function recordedPictureReader(
  schemaName: string | undefined,
  metadata: ReadonlyMap<string, string>,
): ((message: Uint8Array) => RecordedPicture) | undefined {
  if (schemaName === FrameSchema.typeName && metadata.get("reins.encoding") === "jpeg.v1")
    return (message) => ({ format: "jpeg", data: fromBinary(FrameSchema, message).payload, key: true });
  if (schemaName !== CompressedVideoSchema.typeName) return undefined;
  return (message) => {
    const { data } = fromBinary(CompressedVideoSchema, message);
    // The recorder starts every keyframe with its parameter sets, after a start code of four bytes.
    return { format: "h264", data, key: ((data[4] ?? 0) & 0x1f) === SEQUENCE_PARAMETER_SET };
  };
}
