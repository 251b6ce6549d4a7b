export { preloadWebRtc, type RoomState } from "../sfu/room.ts";
export { h264CodecOf } from "./h264-codec.ts";
export { project } from "./projection.ts";
export type { CameraState, CameraView, Media } from "./types.ts";
