import { footprintOf } from "../../protocol/drive/footprint.ts";
import { SurroundingsBuilder } from "../../robot/safety/assists/surroundings.ts";
import { RADIUS_M } from "./assist-checker.ts";

/** A wall all round the robot, at each of these distances from it. */
const READINGS = [0.08, 0.3, 0.6, 10, 10, 10, 10].map((gapM) => {
  const builder = new SurroundingsBuilder(footprintOf(RADIUS_M), { x: 0, y: 0 });
  for (let degrees = 2; degrees < 360; degrees += 5) {
    const [angle, range] = [(degrees * Math.PI) / 180, RADIUS_M + gapM];
    builder.add(range * Math.cos(angle), range * Math.sin(angle), gapM < 10);
  }
  return { gapM, surroundings: builder.build(12) };
});

/** Walls come and go, readings come late, and now and then the lidar falls silent. */
export class Lidar {
  #reading = READINGS.at(-1);
  #silentUntil = 0;

  constructor(world, robot) {
    Object.assign(this, { world, robot });
  }

  act() {
    const { world } = this;
    if (world.onceIn(2)) this.#reading = world.pick(READINGS);
    if (world.onceIn(20)) this.#silentUntil = world.now + world.between(200, 3000);
    if (world.now % 100 !== 0 || world.now < this.#silentUntil) return;
    const { gapM, surroundings } = this.#reading;
    const takenMs = world.now - world.pick([0, 0, 0, 30, 150]);
    this.robot.receive({ kind: "surroundings", sensor: "lidar", surroundings, takenMs }, { gapM });
  }
}
