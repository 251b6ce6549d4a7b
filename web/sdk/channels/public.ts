export { PublishError, type PublishReason } from "../../../lib/channels/publish.ts";
export { type Decode, registerDecoder } from "../../../lib/encodings/decode.ts";
export { toJsonText } from "../../../lib/encodings/json.ts";
export * from "../../../lib/encodings/values.ts";
export { type Channel, Delivery, Direction } from "../../../lib/gen/reins/v1/channel_pb.ts";
export * from "../../../lib/layout/layout.ts";
export { registerEncoder } from "./publish.ts";
export type * from "./types.ts";
