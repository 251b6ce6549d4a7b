import { create } from "@bufbuild/protobuf";
import type { Pose3d } from "../../../protocol/encodings/scene.ts";
import { type Projection, ProjectionSchema } from "../../../protocol/gen/reins/v1/camera_pb.ts";

/** In pixels of a picture of that size, as a calibration gives them. */
export interface Intrinsics {
  width: number;
  height: number;
  fx: number;
  fy: number;
  cx: number;
  cy: number;
  /** OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6, or the first few. */
  distortion?: number[];
}

/** What the cockpit needs to draw the robot's lane on a picture. */
export type CameraGeometry = {
  /** Where the camera is on the base, whose origin is on the ground. It looks along its own x, with z up. */
  mount: Pose3d;
} & (
  | {
      /** From the picture's left edge to its right. */
      fovDegrees: number;
    }
  | { intrinsics: Intrinsics }
);

/** Throws for a geometry that no camera has. */
export function projectionOf(geometry: CameraGeometry): Projection {
  const lens = "intrinsics" in geometry ? calibratedLens(geometry.intrinsics) : pinhole(geometry.fovDegrees);
  const extrinsics = extrinsicsOf(geometry.mount);
  const { fx, fy, cx, cy, distortion } = lens;
  if (!(fx > 0 && fy > 0 && [fx, fy, cx, cy, ...distortion, ...extrinsics].every(Number.isFinite)))
    throw new Error("its geometry needs finite numbers, focal lengths above 0 and a mount with a rotation");
  return create(ProjectionSchema, { ...lens, extrinsics });
}

function pinhole(fovDegrees: number) {
  if (!(fovDegrees >= 5 && fovDegrees <= 170))
    throw new Error(`its field of view must be from 5 to 170 degrees, not ${fovDegrees}`);
  const focal = 0.5 / Math.tan((fovDegrees * Math.PI) / 360);
  return { fx: focal, fy: focal, cx: 0.5, cy: 0.5, distortion: [] };
}

function calibratedLens({ width, height, fx, fy, cx, cy, distortion = [] }: Intrinsics) {
  return {
    fx: fx / width,
    fy: fy / width,
    cx: cx / width,
    cy: cy / height,
    distortion: distortion.slice(0, 8),
  };
}

function extrinsicsOf([px, py, pz, ...rotation]: Pose3d): number[] {
  const [x, y, z, w] = rotation.map((part) => part / Math.hypot(...rotation)) as typeof rotation;
  const right = [2 * (w * z - x * y), 2 * (x * x + z * z) - 1, -2 * (y * z + w * x)] as const;
  const down = [-2 * (x * z + w * y), 2 * (w * x - y * z), 2 * (x * x + y * y) - 1] as const;
  const forward = [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)] as const;
  return [right, down, forward].flatMap(([a, b, c]) => [a, b, c, -(a * px + b * py + c * pz)]);
}
