import type { Path, Point, Stats, Twist } from "../index.ts";
import { fromMapFrame, type Place, toMapFrame, wrapAngle } from "./map/grid.ts";
import type { World } from "./map/world.ts";
import { Body, STILL } from "./motion/body.ts";
import { Navigator } from "./motion/navigator.ts";

/** Shares of a full battery. It lasts four hours at rest or two kilometres, and is never so flat as to strand the demo. */
const DRAIN_PER_S = 1 / (4 * 3600);
const DRAIN_PER_M = 1 / 2000;
const CHARGE_PER_S = 1 / 600;
const RESERVE = 0.05;
const CHARGER_REACH_M = 0.3;

export interface RoverEvents {
  path(path: Path): void;
  say(text: string): void;
  goalEnded?(outcome: "succeeded" | "cancelled"): void;
}

/** The simulated robot, with no clock of its own: a base, its navigation and a battery. */
export class Rover {
  readonly world: World;
  readonly body: Body;
  battery = 0.82;
  /** What is wrong with the left motor, or empty. */
  motorFault = "";
  readonly #navigator: Navigator;
  readonly #events: RoverEvents;
  #teleop: Twist = STILL;
  #latched = false;

  constructor(world: World, events: RoverEvents) {
    this.world = world;
    this.body = new Body(world);
    this.#events = events;
    this.#navigator = new Navigator(world, {
      path: (points) =>
        events.path(points.map((point) => toMapFrame(world.grid, point)).map(({ x, y }) => [x, y])),
      arrived(): void {
        events.say("I have arrived.");
        events.goalEnded?.("succeeded");
      },
    });
  }

  /** In the map's frame. */
  get pose(): Place {
    return toMapFrame(this.world.grid, this.body.place);
  }

  get navigating(): boolean {
    return this.#navigator.active;
  }

  get remainingM(): number {
    return this.#navigator.remainingM(this.body.place);
  }

  get activity(): string {
    const { measured, bumped } = this.body;
    if (this.#latched) return "held by the emergency stop";
    if (bumped) return "against an obstacle";
    if (this.#navigator.active) return "following a path";
    if (measured.vx || measured.vy || measured.wz) return "driving";
    return this.charging ? "charging" : "idle";
  }

  get stats(): Stats {
    const { measured, odometerM } = this.body;
    const round = (value: number): number => Math.round(value * 100) / 100;
    return {
      Battery: { value: round(this.battery * 100), unit: "%", max: 100 },
      Speed: { value: round(Math.hypot(measured.vx, measured.vy)), unit: "m/s" },
      Driven: { value: round(odometerM), unit: "m" },
      State: this.activity,
    };
  }

  /** An output of teleop. Even a zero takes the base from navigation. */
  drive(twist: Twist): void {
    this.cancel();
    this.#teleop = twist;
  }

  cancel(): void {
    if (!this.#navigator.cancel()) return;
    this.#events.say("My goal was cancelled.");
    this.#events.goalEnded?.("cancelled");
  }

  lock(latched: boolean): void {
    this.#latched = latched;
    if (latched) this.drive(STILL);
  }

  /** Rejects, with the reason, if the robot does not set off. */
  async goTo(goal: Point): Promise<{ metres: number }> {
    if (this.#latched) throw new Error("the emergency stop is latched");
    const { grid } = this.world;
    const heading = goal.yaw === undefined ? undefined : goal.yaw - grid.origin.yaw;
    const metres = await this.#navigator.goTo(this.body.place, fromMapFrame(grid, goal), heading);
    this.#events.say(`On my way: ${metres.toFixed(1)} m to go.`);
    return { metres };
  }

  goHome(): Promise<{ metres: number }> {
    return this.goTo(toMapFrame(this.world.grid, this.world.home));
  }

  /** The simulator always knows where it is, so being told otherwise puts it there. That ends its goal. */
  relocate(place: Point): void {
    const { grid } = this.world;
    const yaw = wrapAngle((place.yaw ?? this.pose.yaw) - grid.origin.yaw);
    this.body.putAt({ ...fromMapFrame(grid, place), yaw });
    this.cancel();
  }

  advance(seconds: number): void {
    const { body } = this;
    const before = body.odometerM;
    body.advance(this.#latched ? STILL : (this.#navigator.steer(body.place) ?? this.#teleop), seconds);
    const change =
      (this.charging ? CHARGE_PER_S : -DRAIN_PER_S) * seconds - (body.odometerM - before) * DRAIN_PER_M;
    this.battery = Math.min(1, Math.max(RESERVE, this.battery + change));
  }

  get charging(): boolean {
    const [{ x, y }, { home }] = [this.body.place, this.world];
    return Math.hypot(x - home.x, y - home.y) < CHARGER_REACH_M;
  }
}
