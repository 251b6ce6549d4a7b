import type { ReadonlyValue } from "../../../util/async/value.ts";
import type { RoomState } from "../sfu/room.ts";

/** It changes at once when the path does, and otherwise up to four times a second. */
export interface CameraState {
  /** How the picture on the screen came. "websocket" is H.264 through the router. "none" until there is a picture. */
  via: "webrtc" | "websocket" | "jpeg" | "none";
  /** Why it is not WebRTC, in words. Empty when it is, and for the frames shown while WebRTC opens. */
  reason: string;
  /** What the robot says is wrong with the camera, or why this page cannot decrypt it, in words. Empty when nothing is. */
  problem: string;
  /** Frames shown in the last second. */
  hz: number;
  /** How long ago the robot took the picture on the screen. Undefined until that is known. */
  ageMs: number | undefined;
  /** The picture is frozen or late: older than the robot lets a driver's be. */
  stale: boolean;
  width: number;
  height: number;
  /** Bits per second, as the sender says. Zero when it does not. */
  bitrate: number;
  /** This is the small rendition: the view is a thumbnail, or the page could not keep up with the main one. */
  small: boolean;
  /** What holds the rate down: the robot's link, this page's, or that of the page whose picture comes first. */
  narrow: "none" | "robot" | "viewer" | "shared";
}

/** One camera in one element. */
export interface CameraView {
  /** Empty until the robot has such a camera. */
  readonly camera: string;
  readonly state: ReadonlyValue<CameraState>;
  /** A camera with no view is not watched, and costs the robot nothing. */
  detach(): void;
}

export interface Media {
  readonly room: ReadonlyValue<RoomState>;
  /**
   * Shows a camera, the first unless one is named. A container gets a
   * <video> or, without WebRTC, a <canvas> that fills it and keeps the picture's shape. A <video> is used as
   * it is. While it is out of sight the camera is not watched. A thumbnail gets the small
   * rendition, and its frames never permit driving.
   */
  attach(element: HTMLElement, camera?: string, options?: { thumbnail?: boolean }): CameraView;
  /**
   * Starts a camera while the page still draws itself. The next `attach` of that name to a container takes it over,
   * and without one it ends after 3 s. Until then its frames never permit driving.
   */
  prefetch(camera: string): void;
  /** What a drive command carries: the frame in the main view, which is the largest visible one that is no thumbnail. */
  shown(): { camera: string; captureMs: number } | undefined;
}
