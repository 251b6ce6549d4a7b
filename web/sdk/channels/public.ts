export { PublishError, type PublishReason } from "../../../protocol/channels/publish.ts";
export { type Decode, registerDecoder } from "../../../protocol/encodings/decode.ts";
export { FIX_LIFETIME_MS } from "../../../protocol/encodings/gps.ts";
export { toJsonText } from "../../../protocol/encodings/json.ts";
export { isUnderWay, progressChannel } from "../../../protocol/encodings/progress.ts";
export type { Marker, ModelMeshes } from "../../../protocol/encodings/scene.ts";
export * from "../../../protocol/encodings/values.ts";
export { type Channel, Delivery, Direction } from "../../../protocol/gen/reins/v1/channel_pb.ts";
export * from "../../../protocol/layout.ts";
export {
  PLAYBACK_CHANNEL,
  PLAYBACK_CONTROL_CHANNEL,
  type Playback,
  type PlaybackControl,
} from "../../../protocol/playback.ts";
export { registerEncoder } from "./publish.ts";
export type * from "./types.ts";
