import type { Point } from "../../../protocol/drive/arc.ts";
import type { Projection } from "../../../protocol/gen/reins/v1/camera_pb.ts";

/** Right, down and forward from the camera, in metres. */
type Ray = Point & { z: number };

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
    ({ z }) => z - NEAREST_M,
    ({ x, z }) => wide * z - x,
    ({ x, z }) => wide * z + x,
    ({ y, z }) => high * z - y,
    ({ y, z }) => high * z + y,
  ];
  const rays = polygon.map((point): Ray => ({ x: row(0, point), y: row(1, point), z: row(2, point) }));
  return planes.reduce(clip, rays).map(({ x, y, z }) => {
    const bent = distort(x / z, y / z, distortion);
    return { x: cx + fx * bent.x, y: cy * aspect + fy * bent.y };
  });
}

/** Keeps what lies where `side` is not negative. A lane has it called thousands of times a second, hence the plain loop. */
function clip(rays: Ray[], side: (ray: Ray) => number): Ray[] {
  const kept: Ray[] = [];
  let from = rays.at(-1) as Ray;
  for (const to of rays) {
    const before = side(from);
    const after = side(to);
    if (before >= 0 !== after >= 0) kept.push(between(from, to, before / (before - after)));
    if (after >= 0) kept.push(to);
    from = to;
  }
  return kept;
}

function between({ x, y, z }: Ray, to: Ray, share: number): Ray {
  return { x: x + share * (to.x - x), y: y + share * (to.y - y), z: z + share * (to.z - z) };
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
