export { monotonicMs } from "../../../lib/clock/monotonic.ts";
export type { CodedPicture, Picture, RawPicture } from "../../../lib/video/picture.ts";
export { type FfmpegOptions, ffmpegCamera } from "../../adapters/ffmpeg/camera.ts";
export type { Camera, CameraOptions, CameraSource } from "./types.ts";
