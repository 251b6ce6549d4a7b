import { isNeutral, type Twist } from "../../../protocol/drive/twist.ts";
import { Motion } from "../../../protocol/gen/reins/v1/status_pb.ts";
import type { Clock } from "../../../util/clock.ts";
import { Odometry } from "../../safety/odometry.ts";

/** Whether the robot moves, for lists of robots. Only odometry can show that it is parked. */
export class MotionReport {
  readonly #now: Clock;
  /** It checks no stop, so it needs no time for one. */
  readonly #odometry = new Odometry(0);
  #driven = false;
  #navigating = false;

  constructor(now: Clock) {
    this.#now = now;
  }

  odometry(twist: Twist): void {
    this.#odometry.read(twist, this.#now());
  }

  output(twist: Twist): void {
    this.#driven = !isNeutral(twist);
  }

  navigating(active: boolean): void {
    this.#navigating = active;
  }

  get motion(): Motion {
    const measured = this.#odometry.isMoving(this.#now());
    if (measured !== undefined) return measured ? Motion.MOVING : Motion.PARKED;
    return this.#driven || this.#navigating ? Motion.MOVING : Motion.UNSPECIFIED;
  }
}
