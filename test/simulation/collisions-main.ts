/** Drives a base with inertia at random among obstacles, with and without the guard, and prints the outcome as JSON. */
import { compose, ORIGIN, poseAfter, relativeTo } from "../../protocol/drive/arc.ts";
import { distanceTo, footprintOf } from "../../protocol/drive/footprint.ts";
import { SurroundingsBuilder } from "../../robot/safety/assists/surroundings.ts";
import { coreOnClock, NEUTRAL, seeded } from "../support/safety-core.ts";

const RUNS = Number(process.argv[2] ?? 18);
const STEP_MS = 10;
/** The base is a little better than its settings claim, which are the defaults. */
const BASE = { delayMs: 80, linear: 1.2, angular: 3 };
// biome-ignore format: one corner a line would hide the shapes
const SHAPES = [0.25, [[0.35, 0.25], [-0.35, 0.25], [-0.35, -0.25], [0.35, -0.25]], [[0.5, 0], [-0.1, 0.3], [-0.1, -0.3]]];

/** A room of 4 m with a point every 4 cm, and six thin posts. */
function room(between) {
  const along = Array.from({ length: 100 }, (_, step) => step * 0.04 - 2);
  const walls = along.flatMap((at) => [
    [at, -2],
    [2, at],
    [-at, 2],
    [-2, -at],
  ]);
  const posts = Array.from({ length: 6 }, () => [between(0, 7), between(0.8, 1.8)]);
  const points = [
    ...walls,
    ...posts.map(([angle, range]) => [range * Math.cos(angle), range * Math.sin(angle)]),
  ];
  return points.map(([x, y]) => ({ ...ORIGIN, x, y }));
}

function run(seed, guard) {
  const between = seeded(seed);
  const shape = SHAPES[seed % SHAPES.length];
  const [footprint, points] = [footprintOf(shape), room(between)];
  const hasOdometry = seed % 2 === 0;
  const robot = coreOnClock({ footprint: shape, obstacles: guard ? {} : undefined, maxReverse: 0.8 });
  const told = Array(BASE.delayMs / STEP_MS).fill(NEUTRAL);
  let [pose, velocity, wish, silentUntilMs, metres, scan] = [ORIGIN, NEUTRAL, NEUTRAL, 0, 0, undefined];
  robot.acquire("Ada");
  for (let ms = 0; ms < 20_000; ms += STEP_MS) {
    const axis = (most) => (between(0, 1) < 0.4 ? 0 : between(-most, most));
    if (between(0, 1500) < STEP_MS) wish = { vx: axis(1.5), vy: axis(1), wz: axis(1.5) };
    if (between(0, 3000) < STEP_MS) silentUntilMs = ms + between(0, 400);
    if (ms % 30 === 0 && ms >= silentUntilMs) robot.send(robot.beacon.needsNeutral ? NEUTRAL : wish);
    if (ms % 50 === 0 && hasOdometry) robot.step({ kind: "odometry", twist: velocity });
    if (ms % 20 === 0) {
      const seen = points.map((point) => relativeTo(pose, point));
      if (seen.some(({ x, y }) => distanceTo(footprint, x, y) <= 0)) return { collided: true, metres };
      if (ms % 100 === 0) {
        // Each scan arrives as the next is taken.
        if (scan) robot.step(scan);
        const builder = new SurroundingsBuilder(footprint, ORIGIN);
        for (const { x, y } of seen) builder.add(x, y, true);
        scan = { kind: "surroundings", sensor: "", surroundings: builder.build(12), takenMs: robot.now };
      }
    }
    robot.wait(STEP_MS);
    told.push(robot.take("output").at(-1)?.twist ?? told.at(-1));
    robot.forget();
    const goal = told.shift();
    const follow = (part, rate) => {
      const most = (rate * STEP_MS) / 1000;
      return velocity[part] + Math.max(-most, Math.min(most, goal[part] - velocity[part]));
    };
    velocity = {
      vx: follow("vx", BASE.linear),
      vy: follow("vy", BASE.linear),
      wz: follow("wz", BASE.angular),
    };
    pose = compose(pose, poseAfter(velocity, STEP_MS / 1000));
    metres += (Math.hypot(velocity.vx, velocity.vy) * STEP_MS) / 1000;
  }
  return { collided: false, metres };
}

function runAll(guard) {
  const results = Array.from({ length: RUNS }, (_, index) => ({ seed: index + 1, ...run(index + 1, guard) }));
  return {
    runs: RUNS,
    collided: results.filter(({ collided }) => collided).map(({ seed }) => seed),
    metres: results.reduce((sum, { metres }) => sum + metres, 0),
  };
}

console.log(JSON.stringify({ guarded: runAll(true), unguarded: runAll(false) }));
