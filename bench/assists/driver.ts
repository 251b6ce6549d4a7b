import { ZERO } from "../../protocol/drive/twist.ts";
import { wrapAngle } from "../../robot/sim/map/grid.ts";

/** How far ahead on the route each aims, and at what error of heading it stops to turn. A hasty one cuts corners. */
export const MANNERS = {
  careful: { lookAheadM: 0.8, stopsAtRad: 0.7 },
  hasty: { lookAheadM: 1.4, stopsAtRad: 1.4 },
};
/** After being blocked, the driver backs off and then follows the route more closely for a while. */
const RETRY = { afterMs: 700, backMs: 700, forMs: 5000, lookAheadM: 0.3, share: 0.4 };

/** Follows a route by where the picture shows the robot. It knows nothing of the delay, and never creeps. */
export class ScriptedDriver {
  readonly #route;
  readonly #speed;
  readonly #turnRate;
  readonly #manner;
  #next = 0;
  #blockedSinceMs;
  #backedMs = -Infinity;

  constructor(route, boost, manner = MANNERS.careful) {
    this.#manner = manner;
    this.#route = route;
    this.#speed = 0.8 * boost;
    this.#turnRate = boost;
  }

  /** `blocked` is what the status line says. */
  steer(seen, blocked, nowMs) {
    if (!seen) return ZERO;
    this.#blockedSinceMs = blocked ? (this.#blockedSinceMs ?? nowMs) : undefined;
    if (nowMs - this.#blockedSinceMs > RETRY.afterMs && nowMs - this.#backedMs > RETRY.backMs * 2) {
      this.#backedMs = nowMs;
      this.#next = this.#nearest(seen);
    }
    const sinceBackedMs = nowMs - this.#backedMs;
    if (sinceBackedMs < RETRY.backMs) return { vx: -0.3, vy: 0, wz: 0 };
    const retrying = sinceBackedMs < RETRY.forMs;
    const route = this.#route;
    const lookAheadM = retrying ? RETRY.lookAheadM : this.#manner.lookAheadM;
    this.#next = Math.max(this.#next, this.#nearest(seen));
    while (this.#next < route.length - 1 && distance(seen, route[this.#next]) < lookAheadM) this.#next++;
    const target = route[this.#next];
    const error = wrapAngle(Math.atan2(target.y - seen.y, target.x - seen.x) - seen.yaw);
    // It slows for a bend, and turns on the spot for a sharp one.
    const vx =
      this.#speed *
      (retrying ? RETRY.share : 1) *
      Math.max(0, 1 - Math.abs(error) / (retrying ? MANNERS.careful : this.#manner).stopsAtRad);
    return { vx, vy: 0, wz: Math.max(-this.#turnRate, Math.min(this.#turnRate, 1.2 * error)) };
  }

  #nearest(seen) {
    const from = Math.max(0, this.#next - 40);
    const distances = this.#route.slice(from, this.#next + 40).map((point) => distance(seen, point));
    return from + distances.indexOf(Math.min(...distances));
  }
}

export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
