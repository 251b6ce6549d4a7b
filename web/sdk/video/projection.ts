import type { Point } from "../../../protocol/drive/arc.ts";
import type { Projection } from "../../../protocol/gen/reins/v1/camera_pb.ts";

/** Right, down and forward from the camera, in metres. */
type Ray = [x: number, y: number, z: number];

/** A lens's distortion is known only within its picture, and far outside it folds points back in. */
const OVERSCAN = 1.3;
const NEAREST_M = 0.01;

/**
 * The part of a polygon in the base's frame that the camera can see. The corners that come back are in widths of the
 * picture from its top left, and `aspect` is its height over its width.
 */
export function project(
  projection: Projection,
  aspect: number,
  polygon: (Point & { z?: number })[],
): Point[] {
  const { extrinsics, fx, fy, cx, cy, distortion } = projection;
  const cell = (row: number, column: number): number => extrinsics[4 * row + column] ?? 0;
  const row = (index: number, { x, y, z = 0 }: Point & { z?: number }): number =>
    x * cell(index, 0) + y * cell(index, 1) + z * cell(index, 2) + cell(index, 3);
  const wide = (OVERSCAN * Math.max(cx, 1 - cx)) / fx;
  const high = (OVERSCAN * Math.max(cy, 1 - cy) * aspect) / fy;
  const planes: ((ray: Ray) => number)[] = [
    ([, , z]) => z - NEAREST_M,
    ([x, , z]) => wide * z - x,
    ([x, , z]) => wide * z + x,
    ([, y, z]) => high * z - y,
    ([, y, z]) => high * z + y,
  ];
  const rays = polygon.map((point): Ray => [row(0, point), row(1, point), row(2, point)]);
  return planes.reduce(clip, rays).map(([x, y, z]) => {
    const bent = distort(x / z, y / z, distortion);
    return { x: cx + fx * bent.x, y: cy * aspect + fy * bent.y };
  });
}

/** Keeps what lies where `side` is not negative. */
function clip(rays: Ray[], side: (ray: Ray) => number): Ray[] {
  if (rays.every((ray) => side(ray) >= 0)) return rays;
  return rays.flatMap((to, index) => {
    const from = rays.at(index - 1) as Ray;
    const [before, after] = [side(from), side(to)];
    const kept = after >= 0 ? [to] : [];
    if (before >= 0 === after >= 0) return kept;
    const share = before / (before - after);
    return [from.map((part, axis) => part + share * ((to[axis] as number) - part)) as Ray, ...kept];
  });
}

function distort(x: number, y: number, coefficients: number[]): Point {
  const [k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0, k4 = 0, k5 = 0, k6 = 0] = coefficients;
  const r2 = x * x + y * y;
  const radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
  return {
    x: x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
    y: y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y,
  };
}
