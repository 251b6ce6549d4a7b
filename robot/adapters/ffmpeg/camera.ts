import type { CameraOptions } from "../../bridge/media/types.ts";

export interface FfmpegOptions extends Omit<CameraOptions, "source" | "whip" | "pull" | "encode"> {
  /** "farm" has the hub encode the robot's JPEG frames; "farm-pull" has it read an RTSP camera itself. */
  encode?: "robot" | "farm" | "farm-pull";
  /** An H.264 encoder of ffmpeg's, such as h264_v4l2m2m, h264_vaapi or h264_nvenc, whose output passes through. */
  encoder?: string;
  /** The size to ask of a device, such as "1280x720". */
  size?: string;
  /** The format to ask of a device, such as mjpeg, h264 or yuyv422. */
  inputFormat?: string;
}

/**
 * The declaration of a camera that ffmpeg reads: a V4L2 device, an RTSP or HTTP address, or a video
 * file, which plays in a loop. The word "whip" declares a camera that a WHIP sender feeds.
 */
export function ffmpegCamera(_from: string, _options: FfmpegOptions = {}): CameraOptions {
  return {};
}
