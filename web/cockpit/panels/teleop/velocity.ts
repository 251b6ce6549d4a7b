import type { Pose, Twist } from "../../../sdk/index.ts";

/** Long enough to smooth a noisy pose, and short enough to follow a stop. */
const WINDOW_S = 0.25;
const MAX_POSES = 100;

/** The speed that a robot's poses show, in its own frame. */
export class Velocity {
  #poses: Pose[] = [];

  add(pose: Pose): void {
    // Time runs back when a recording loops or a simulator restarts.
    const earlier = this.#poses.filter(({ ts }) => ts < pose.ts);
    const start = earlier.findLastIndex(({ ts }) => ts <= pose.ts - WINDOW_S);
    this.#poses = [...earlier.slice(Math.max(0, start)), pose].slice(-MAX_POSES);
  }

  get twist(): Twist | undefined {
    const [from, to] = [this.#poses[0], this.#poses.at(-1)];
    if (!from || !to || from === to) return undefined;
    const seconds = to.ts - from.ts;
    const turned = Math.atan2(Math.sin(to.yaw - from.yaw), Math.cos(to.yaw - from.yaw));
    const [cos, sin] = [Math.cos(from.yaw + turned / 2), Math.sin(from.yaw + turned / 2)];
    const [dx, dy] = [(to.x - from.x) / seconds, (to.y - from.y) / seconds];
    return { vx: dx * cos + dy * sin, vy: dy * cos - dx * sin, wz: turned / seconds };
  }
}
