/** Where the bench drives. Each course follows from its seed. */
import { ROBOT_RADIUS_M } from "../../robot/sim/drive.ts";
import { centreOf, OCCUPIED } from "../../robot/sim/map/grid.ts";
import { worldOf } from "../../robot/sim/map/world.ts";
import { yard } from "../../robot/sim/map/yard.ts";
import { planPath } from "../../robot/sim/motion/planner.ts";
import { World as Chance } from "../../test/simulation/network.ts";
import { distance } from "./driver.ts";

/** A route leaves this much room on each side, as the door does. */
const ROOM_M = 0.1;
const NEVER = new AbortController().signal;

export function chanceOf(seed) {
  const chance = new Chance(seed);
  return { chance, random: () => chance.random(), startMs: 1500 * Math.floor(chance.between(1, 600)) };
}

/** Between two open places 3 to 8 m apart, by the simulator's planner. */
export async function routeOn(world, chance) {
  const { grid, clearance } = world;
  const open = (near) => {
    for (let tries = 0; tries < 20_000; tries++) {
      const cell = Math.floor(chance.random() * clearance.length);
      const place = centreOf(grid, cell);
      if (clearance[cell] >= 0.5 && near(place)) return place;
    }
    throw new Error("the map has no open place");
  };
  const roomy = { ...world, radiusM: ROBOT_RADIUS_M + ROOM_M + grid.resolution / 2 };
  for (let tries = 0; tries < 100; tries++) {
    try {
      const from = open(() => true);
      const to = open((place) => Math.abs(distance(from, place) - 5.5) < 2.5);
      const route = await planPath(roomy, from, to, NEVER);
      if (route.length * grid.resolution < 12)
        return { world, route, start: { ...from, yaw: chance.between(-3, 3) } };
    } catch {
      // No way joins these two places, so others are drawn.
    }
  }
  throw new Error("the map has no route");
}

const line = (from, to) =>
  Array.from({ length: 101 }, (_, step) => ({
    x: from.x + ((to.x - from.x) * step) / 100,
    y: from.y + ((to.y - from.y) * step) / 100,
  }));

/** Two rooms, and a door 20 cm wider than the robot in the 14 cm wall between them. */
function doorWorld() {
  const [resolution, width, height] = [0.02, 400, 200];
  const half = Math.round((ROBOT_RADIUS_M + ROOM_M) / resolution);
  const cells = new Uint8Array(width * height);
  for (let row = 0; row < height; row++)
    if (row < 100 - half || row >= 100 + half) cells.fill(OCCUPIED, row * width + 200, row * width + 207);
  return worldOf({ width, height, resolution, origin: { x: 0, y: 0, yaw: 0 }, cells });
}

const DOOR = doorWorld();

/** The robot starts 3 m before the door, up to 50 cm aside and 30° askew. */
export function doorCourse(chance) {
  const start = { x: 1, y: 2 + chance.between(-0.5, 0.5), yaw: chance.between(-0.5, 0.5) };
  return { world: DOOR, route: line({ x: 1, y: 2 }, { x: 6, y: 2 }), start };
}

/** 19 m down the yard's lane, between its bollards and through its gate. */
export function clearCourse() {
  const world = yard();
  return { world, route: line(world.home, { ...world.home, x: world.home.x + 19 + 0.4 }), start: world.home };
}
