import type { StoredQuality } from "../../../media/codec/messages.ts";
import type { Caps, Picture } from "../../../media/video/picture.ts";
import type { StoredFrame } from "../../../media/video/stored-rendition.ts";
import type { ReadonlyValue } from "../../../util/async/value.ts";
import type { CameraGeometry } from "./geometry.ts";

/** Feeds a camera until the signal aborts. If it throws or rejects, viewers are told why and it is run again. */
export type CameraSource = (camera: Camera, signal: AbortSignal) => void | Promise<void>;

export interface CameraOptions extends Caps {
  /** Runs only while the camera is watched. */
  source?: CameraSource;
  /** "farm" sends JPEG frames and has the hub make the track. */
  encode?: "robot" | "farm";
  /** An RTSP address that the hub's farm reads itself. The camera then takes no pictures here. */
  pull?: string;
  /** A WHIP sender with the robot's key feeds it, at /whip/NAME. The camera then takes no pictures here. */
  whip?: boolean;
  /** Of the JPEG frames for viewers without WebRTC and for the farm, 1 to 100. 75 unless set. */
  quality?: number;
  /** With it the cockpit draws the lane that the robot will sweep. */
  geometry?: CameraGeometry;
  /** Called when a viewer needs an H.264 keyframe, for a source that can make one. */
  onKeyframeRequest?: () => void;
}

export interface Camera {
  readonly name: string;
  readonly options: Readonly<CameraOptions>;
  /** Whether anyone looks at it now, by any path. */
  readonly watched: ReadonlyValue<boolean>;
  /**
   * Takes a picture, and does nothing with it unless the camera is watched. The buffer is yours again
   * when it returns. It never throws: a picture that cannot be used is logged, and viewers are told why.
   * `captureMs` is when the picture was taken, on the clock of `monotonicMs`. Left out, it is now.
   */
  send(picture: Picture, captureMs?: number): void;
  /** Tells its viewers why no picture comes. Empty text, or the next picture, ends that. */
  explain(reason: string): void;
  /** For a camera whose geometry is learnt late, or changes. Undefined withdraws it, and so does one that cannot be used. */
  setGeometry(geometry: CameraGeometry | undefined): void;
}

export interface CameraFrame extends StoredFrame {
  /** JPEG where the robot does not encode H.264: with `encode: farm`, or without ffmpeg's libraries. */
  format: "h264" | "jpeg";
  /** How many pictures were left out since the last frame, as when the processor is overloaded. */
  skipped: number;
}

export interface CameraTap {
  /** A camera's own H.264 is passed on as it is, at either quality. */
  quality: StoredQuality;
  /** Gets every picture that the encoder keeps up with, at full size, whatever the link does, from a keyframe on. */
  onFrame(frame: CameraFrame): void;
}

export interface MediaOptions<Name extends string> {
  cameras?: Record<Name, CameraOptions>;
}

export interface Media<Name extends string = string> {
  cameras: Record<Name, Camera>;
  /** Declares a camera while the bridge runs. */
  addCamera(name: string, options?: CameraOptions): Camera;
  /** For a recorder, until the signal aborts. It counts as a viewer, and throws for a camera that is not declared. */
  tapCamera(name: string, tap: CameraTap, signal: AbortSignal): void;
  close(): Promise<void>;
}
