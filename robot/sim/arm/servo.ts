import { cross, subtract } from "./frames.ts";
import { jointAxes, toolFrame } from "./model.ts";

/** Keeps the joints' speeds finite near a singular pose, at the cost of a little accuracy. */
const DAMPING = 0.005;

/** The joint velocities that give the tool this twist (x, y, z, roll, pitch, yaw in the base's frame), by damped least squares. */
export function jointVelocities(angles: readonly number[], twist: readonly number[]): number[] {
  const tool = toolFrame(angles).origin;
  const columns = jointAxes(angles).map(({ origin, axis }) => [
    ...cross(axis, subtract(tool, origin)),
    ...axis,
  ]);
  const product = (a: readonly number[], b: readonly number[]): number =>
    a.reduce((sum, value, index) => sum + value * (b[index] as number), 0);
  // Each row is one of the normal equations, with its right-hand side last.
  let rows = columns.map((a) => [
    ...columns.map((b) => product(a, b) + (a === b ? DAMPING ** 2 : 0)),
    product(a, twist),
  ]);
  // The matrix is positive definite, so Gauss-Jordan elimination needs no pivoting.
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at] as number[];
    const pivot = row.map((value) => value / (row[at] as number));
    rows = rows.map((other) =>
      other === row
        ? pivot
        : other.map((value, index) => value - (other[at] as number) * (pivot[index] as number)),
    );
  }
  return rows.map((row) => row.at(-1) as number);
}
