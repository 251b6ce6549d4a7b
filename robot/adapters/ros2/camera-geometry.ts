/** A camera's geometry, from its camera_info and tf. */
import { isDeepStrictEqual } from "node:util";
import { every } from "../../../util/async/lifetime.ts";
import type { Camera, CameraGeometry } from "../../index.ts";
import type { Frames } from "../messages/frames.ts";
import { compose, IDENTITY, pose3dOf } from "../messages/geometry.ts";
import type { Relay } from "./relay.ts";
import { subscribe } from "./subscribe.ts";
import type { Tf } from "./tf.ts";

interface CameraInfo {
  header: { frame_id: string };
  width: number;
  height: number;
  distortion_model: string;
  d: ArrayLike<number>;
  k: ArrayLike<number>;
  p: ArrayLike<number>;
  roi: { width: number };
}

const LOOK_MS = 250;
/** A camera's optical frame looks along z, with y down. */
const FROM_OPTICAL = { ...IDENTITY, rotation: { x: 0.5, y: -0.5, z: 0.5, w: 0.5 } };
const TRANSPORTS = /\/(compressed|compressedDepth|ffmpeg|foxglove|h264|theora|zstd)$/;

/** By ROS's convention it lies beside the base image topic. */
export function infoTopicOf(imageTopic: string): string {
  return imageTopic.replace(TRANSPORTS, "").replace(/[^/]*$/, "camera_info");
}

export function followGeometry(
  relay: Relay,
  tf: Tf,
  topic: string,
  camera: Camera,
  signal: AbortSignal,
): void {
  let newest: (() => CameraInfo) | undefined;
  let last: CameraGeometry | undefined;
  subscribe(
    relay,
    {
      topic: infoTopicOf(topic),
      reader: ({ decode }) => ({
        depth: 1,
        take(data: Buffer): void {
          if (!newest) tf.use(topic, signal);
          newest = () => decode(data) as CameraInfo;
        },
      }),
    },
    signal,
  );
  every(LOOK_MS, signal, () => {
    const geometry = newest && geometryOf(newest, tf.frames, /_rect/.test(topic));
    // While a pan-tilt head moves, no geometry fits the picture on the screen.
    camera.setGeometry(isDeepStrictEqual(geometry, last) ? geometry : undefined);
    last = geometry;
  });
}

/** Undefined for a camera that is not calibrated, is cropped, has a fisheye lens or is not placed by tf. */
export function geometryOf(
  read: () => CameraInfo,
  frames: Frames,
  rectified: boolean,
): CameraGeometry | undefined {
  try {
    const { header, width, height, distortion_model: model, d, k, p, roi } = read();
    const [matrix, row] = rectified ? [p, 4] : [k, 3];
    const [fx = 0, cx = 0, fy = 0, cy = 0] = [0, 2, row + 1, row + 2].map((index) => matrix[index]);
    const isCropped = roi.width !== 0 && roi.width !== width;
    const isFisheye = !rectified && model === "equidistant";
    if (!(fx > 0 && fy > 0 && width > 0 && height > 0 && header.frame_id) || isCropped || isFisheye)
      return undefined;
    const pose = pose3dOf(compose(frames.toBase(header.frame_id, 0), FROM_OPTICAL));
    // Rounded, so that a joint's jitter is no motion.
    const mount = pose.map((part) => Math.round(part * 500) / 500 + 0) as typeof pose;
    return {
      mount,
      intrinsics: { width, height, fx, fy, cx, cy, distortion: rectified ? [] : Array.from(d) },
    };
  } catch {
    return undefined;
  }
}
