import { setImmediate as nextTurn } from "node:timers/promises";
import type { PointCloud } from "../../index.ts";
import { rotate } from "./geometry.ts";
import type { PointCloud2, Transform } from "./types.ts";

/** This runs beside the watchdog, so it pauses after about two milliseconds' worth. */
const POINTS_PER_TURN = 32_768;

/** By PointField's datatype, from 1. */
const GETTERS = [
  "getInt8",
  "getUint8",
  "getInt16",
  "getUint16",
  "getInt32",
  "getUint32",
  "getFloat32",
  "getFloat64",
] as const;

/** Reads x, y and z wherever they lie in a point, and moves them by the transform. */
export async function pointsOf(
  cloud: PointCloud2,
  { translation, rotation }: Transform,
): Promise<PointCloud> {
  const { width, height, point_step, data } = cloud;
  const count = width * height;
  if (count === 0) return { points: new Float32Array() };
  // Many drivers leave row_step unset on a cloud of one row.
  const rowStep = Math.max(cloud.row_step, width * point_step);
  if (point_step === 0 || (height - 1) * rowStep + width * point_step > data.byteLength) {
    throw new Error(
      `a cloud of ${width} × ${height} points of ${point_step} bytes does not fit its ${data.byteLength} bytes`,
    );
  }
  const [readX, readY, readZ] = [reader(cloud, "x"), reader(cloud, "y"), reader(cloud, "z")];
  const alongX = rotate(rotation, { x: 1, y: 0, z: 0 });
  const alongY = rotate(rotation, { x: 0, y: 1, z: 0 });
  const alongZ = rotate(rotation, { x: 0, y: 0, z: 1 });
  const points = new Float32Array(count * 3);
  const move = (first: number, end: number): void => {
    for (let index = first; index < end; index++) {
      const at = Math.floor(index / width) * rowStep + (index % width) * point_step;
      const x = readX(at);
      const y = readY(at);
      const z = readZ(at);
      points[index * 3] = translation.x + x * alongX.x + y * alongY.x + z * alongZ.x;
      points[index * 3 + 1] = translation.y + x * alongX.y + y * alongY.y + z * alongZ.y;
      points[index * 3 + 2] = translation.z + x * alongX.z + y * alongY.z + z * alongZ.z;
    }
  };
  for (let first = 0; first < count; first += POINTS_PER_TURN) {
    if (first > 0) await nextTurn();
    move(first, Math.min(count, first + POINTS_PER_TURN));
  }
  return { points };
}

function reader({ fields, data, is_bigendian }: PointCloud2, name: string): (at: number) => number {
  const field = fields.find((each) => each.name === name);
  const getter = GETTERS[(field?.datatype ?? 0) - 1];
  if (!field || !getter) throw new Error(`the cloud has no numeric field "${name}"`);
  const view = new DataView(data.buffer, data.byteOffset, data.byteLength);
  const [{ offset }, littleEndian] = [field, !is_bigendian];
  // Nearly every cloud is float32, and the direct call is several times faster.
  if (getter === "getFloat32") return (at) => view.getFloat32(at + offset, littleEndian);
  return (at) => view[getter](at + offset, littleEndian);
}
