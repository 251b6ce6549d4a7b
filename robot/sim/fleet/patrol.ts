import { centreOf, type Point, toMapFrame } from "../map/grid.ts";
import type { Simulation } from "../simulator.ts";

const REST_MS = 4000;
/** A robot that someone has stopped or driven stays where it is for this long. */
const STAY_PARKED_MS = 300_000;
const MIN_CLEARANCE_M = 0.8;
/** A prime, so that the steps visit cells all over the map. */
const CELL_STEP = 48_271;
const MAX_TRIES = 200;

/** Sends a simulated robot from place to place by its own navigation, unless a person has stepped in. */
export class Patrol {
  readonly #simulation: Simulation;
  #cell: number;
  #nextMs: number;
  #epoch: number | undefined;
  #held = false;

  /** Robots with different seeds go to different places, and plan at different times. */
  constructor(simulation: Simulation, seed: number) {
    this.#simulation = simulation;
    this.#cell = seed * 7919;
    this.#nextMs = performance.now() + (seed % 10) * 500;
  }

  /** Parks the robot until `resume`. */
  hold(): void {
    this.#held = true;
    this.#simulation.current().cancel();
  }

  /** An earlier stop still keeps it parked, unless a person has sent it on its way. */
  resume({ byPerson = false } = {}): void {
    this.#held = false;
    if (byPerson) this.#nextMs = 0;
  }

  check(nowMs: number): void {
    const rover = this.#simulation.current();
    const { epoch, driver, latch, goal } = this.#simulation.robot.drive.state.get() ?? {};
    const stopped = this.#epoch !== undefined && epoch !== this.#epoch;
    this.#epoch = epoch;
    if (stopped || driver || latch || goal) this.#nextMs = nowMs + STAY_PARKED_MS;
    if (rover.navigating) this.#nextMs = Math.max(this.#nextMs, nowMs + REST_MS);
    if (this.#held || nowMs < this.#nextMs) return;
    this.#nextMs = nowMs + REST_MS;
    const place = this.#nextPlace();
    // A place that cannot be reached is followed by the next.
    if (place) rover.goTo(place).catch(() => {});
  }

  #nextPlace(): Point | undefined {
    const { grid, clearance } = this.#simulation.current().world;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      this.#cell = (this.#cell + CELL_STEP) % clearance.length;
      if ((clearance[this.#cell] as number) < MIN_CLEARANCE_M) continue;
      const { x, y } = toMapFrame(grid, { ...centreOf(grid, this.#cell), yaw: 0 });
      return { x, y };
    }
    return undefined;
  }
}
