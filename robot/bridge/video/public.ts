export type { CodedPicture, Picture, RawPicture } from "../../../media/video/picture.ts";
export { monotonicMs } from "../../../util/clock.ts";
export { type CommandCameraOptions, commandCamera } from "../../adapters/command/camera.ts";
export { type FfmpegOptions, ffmpegCamera } from "../../adapters/ffmpeg/camera.ts";
export type { CameraGeometry, Intrinsics } from "./geometry.ts";
export type { Camera, CameraFrame, CameraOptions, CameraSource, CameraTap } from "./types.ts";
