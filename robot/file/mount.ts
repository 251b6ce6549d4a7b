import type { Pose3d } from "../index.ts";

type Mount = Partial<Record<"x" | "y" | "z" | "roll" | "pitch" | "yaw", number>>;

/** Roll, pitch and yaw turn about the base's fixed x, y and z, in that order, as in URDF. */
export function poseOfMount({ x = 0, y = 0, z = 0, roll = 0, pitch = 0, yaw = 0 }: Mount): Pose3d {
  const [cr, sr] = [Math.cos(roll / 2), Math.sin(roll / 2)];
  const [cp, sp] = [Math.cos(pitch / 2), Math.sin(pitch / 2)];
  const [cy, sy] = [Math.cos(yaw / 2), Math.sin(yaw / 2)];
  return [
    x,
    y,
    z,
    sr * cp * cy - cr * sp * sy,
    cr * sp * cy + sr * cp * sy,
    cr * cp * sy - sr * sp * cy,
    cr * cp * cy + sr * sp * sy,
  ];
}
