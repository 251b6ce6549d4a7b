import { expect, test } from "@jest/globals";
import { View } from "./camera/view.ts";
import { answer } from "./chat.ts";
import { worldOf } from "./map/world.ts";
import { yard } from "./map/yard.ts";
import { Rover } from "./rover.ts";
import { cloudAround, scanFrom } from "./sensors.ts";

const YARD = yard();
const twist = (vx, vy = 0, wz = 0) => ({ vx, vy, wz });

function start(world = YARD) {
  const [paths, said] = [[], []];
  const rover = new Rover(world, { path: (path) => paths.push(path), say: (text) => said.push(text) });
  const run = (seconds, each = () => {}) => {
    for (let step = 0; step < seconds * 20; step++) each(rover.advance(0.05));
  };
  return { rover, paths, said, run };
}

/** Cells of a metre, top row first: # is occupied and ? unknown. */
function drawn(rows, origin = { x: 0, y: 0, yaw: 0 }) {
  const cells = Uint8Array.from(rows.toReversed().join(""), (mark) => ({ "#": 100, "?": 255 })[mark] ?? 0);
  return worldOf({ width: rows[0].length, height: rows.length, resolution: 1, origin, cells });
}

test("it takes time to reach its speed, and rolls on a little after a zero", () => {
  const { rover, run } = start();
  rover.drive(twist(0.8));
  run(0.2);
  expect(rover.body.measured.vx).toBeCloseTo(0.4);
  run(1);
  const { x } = rover.pose;
  rover.drive(twist(0));
  run(1);
  expect([rover.pose.x - x, rover.body.measured.vx]).toEqual([expect.closeTo(0.08, 1), 0]);
});

test("positive vy is to the left and positive wz is anticlockwise", () => {
  const { rover, run } = start();
  rover.drive(twist(0, 0.5, 0.1));
  run(1);
  expect([rover.pose.y, rover.pose.yaw]).toEqual([expect.closeTo(0.44, 1), expect.closeTo(0.1)]);
});

test("a wall stops it at full boost, and its measured speed says so", () => {
  const { rover, run } = start();
  rover.drive(twist(-1.6));
  run(5);
  expect(rover.pose.x).toBeCloseTo(-3.15, 1);
  expect([rover.body.measured.vx, rover.activity]).toEqual([0, "against an obstacle"]);
});

test.each([
  [6, 5.7],
  [-2, 8.1],
])("it follows a path to (%d, %d) without touching anything", async (x, y) => {
  const { rover, run, paths, said } = start();
  await rover.goTo({ x, y });
  expect(paths[0].at(-1)).toEqual([expect.closeTo(x), expect.closeTo(y)]);
  run(60, () => expect(rover.body.bumped).toBe(false));
  expect(Math.hypot(rover.pose.x - x, rover.pose.y - y)).toBeLessThan(0.1);
  expect([paths.at(-1), said.at(-1)]).toEqual([[], "I have arrived."]);
});

test("on a map with a rotated origin, goals, poses and scans are in the map's frame", async () => {
  const world = drawn(["#####", "#...#", "###.#", "#####"], { x: 576, y: 10, yaw: Math.PI / 2 });
  const { rover, run } = start(world);
  await rover.goTo({ x: 573.5, y: 11.5 });
  run(20);
  expect([rover.pose.x, rover.pose.y]).toEqual([expect.closeTo(573.5, 0.7), expect.closeTo(11.5, 0.7)]);
  const { origin, ranges } = scanFrom(world, { x: 1.5, y: 2.5, yaw: 0 });
  expect([...origin, ranges[180], ranges[270]]).toEqual(
    [573.5, 11.5, Math.PI / 2, 2.5, 0.5].map((each) => expect.closeTo(each)),
  );
});

test.each([
  ["a teleop twist", (rover) => rover.drive(twist(0, 0, 0.1))],
  ["a teleop zero", (rover) => rover.drive(twist(0))],
  ["a cancel", (rover) => rover.cancel()],
  ["the latch", (rover) => rover.lock(true)],
])("%s ends a goal, also one that is still being planned", async (_name, end) => {
  const { rover, run, paths } = start();
  await rover.goTo({ x: 10, y: 0 });
  run(1);
  end(rover);
  expect(paths.at(-1)).toEqual([]);
  rover.lock(false);
  const planned = rover.goTo({ x: 10, y: 0 });
  end(rover);
  await expect(planned).rejects.toThrow("cancelled");
  rover.lock(false);
  run(5);
  expect(rover.pose.x).toBeLessThan(1);
});

test("while latched it takes no goal and no twist", async () => {
  const { rover, run } = start();
  rover.lock(true);
  rover.drive(twist(1));
  await expect(rover.goHome()).rejects.toThrow("latched");
  run(1);
  expect(rover.pose).toEqual({ x: 0, y: 0, yaw: 0 });
});

test("a goal off the map, in an obstacle or out of reach is refused with the reason", async () => {
  const { rover } = start(drawn(["...#.", "...#.", "...#?"]));
  await expect(rover.goTo({ x: -1, y: 1 })).rejects.toThrow("off the map");
  await expect(rover.goTo({ x: 3.5, y: 1 })).rejects.toThrow("in an obstacle");
  await expect(rover.goTo({ x: 4.5, y: 2.5 })).rejects.toThrow("no way leads");
});

test("a refused goal leaves the one under way, also while that is being planned", async () => {
  const { rover, run } = start(drawn(["...#.", "...#.", "...#?"]));
  const planned = rover.goTo({ x: 0.5, y: 0.5 });
  await expect(rover.goTo({ x: -1, y: 1 })).rejects.toThrow("off the map");
  await planned;
  await expect(rover.goTo({ x: 4.5, y: 2.5 })).rejects.toThrow("no way leads");
  run(20);
  expect(Math.hypot(rover.pose.x - 0.5, rover.pose.y - 0.5)).toBeLessThan(0.1);
});

test("a map with one free cell is a place to start, and one with none is refused", () => {
  expect(drawn(["#?", "?."]).home).toMatchObject({ x: 1.5, y: 0.5 });
  expect(() => drawn(["#?"])).toThrow("no free cell");
});

test("the battery charges at the start and drains away from it, and chat tells of it", () => {
  const { rover, run } = start();
  run(6);
  expect(answer(rover, "Battery?")).toContain("83%");
  rover.drive(twist(1));
  run(20);
  expect(answer(rover, "Battery?")).toContain("82%");
  expect(answer(rover, "where are you")).toContain("x 19.8 m, y 0.0 m");
});

test("the cloud has the ground and the full height of a container's side", () => {
  const { points } = cloudAround(YARD, YARD.home);
  const heightsAt = (x, y) =>
    [...points].filter((_, at) => at % 3 === 2 && Math.hypot(points[at - 2] - x, points[at - 1] - y) < 0.01);
  expect(heightsAt(1.05, 0.05)).toEqual([expect.closeTo(-0.05)]);
  expect(heightsAt(5.05, 2.55)).toHaveLength(24);
});

test("the camera shows what is on each side, and changes even with a wall filling the view", () => {
  const view = new View(YARD, 161, 91);
  const picture = view.render(YARD.home, 0);
  const pixel = (x, y) => picture.subarray((y * 161 + x) * 4).slice(0, 4);
  const [left, right] = [pixel(12, 28), pixel(135, 33)];
  expect([left[2] > 2 * left[0], right[0] > 2 * right[2]]).toEqual([true, true]);
  expect(picture.every((level, at) => at % 4 !== 3 || level === 255)).toBe(true);
  const blocked = { x: 0.38, y: 9, yaw: Math.PI };
  expect(Buffer.compare(view.render(blocked, 0).slice(), view.render(blocked, 0.1))).not.toBe(0);
});

test("it ends a goal facing the way that was asked, on a map whose origin is turned", async () => {
  const { rover, run } = start(drawn(Array(7).fill("......."), { x: 10, y: 0, yaw: Math.PI / 2 }));
  await rover.goTo({ x: 4.5, y: 1.5, yaw: -2 });
  run(20);
  expect([rover.navigating, rover.pose]).toEqual([
    false,
    { x: expect.closeTo(4.5, 0), y: expect.closeTo(1.5, 0), yaw: expect.closeTo(-2, 1) },
  ]);
  rover.relocate({ x: 7.5, y: 4.5, yaw: 1 });
  expect(() => rover.relocate({ x: 50, y: 0 })).toThrow("off the map");
  expect(rover.pose).toEqual({ x: expect.closeTo(7.5), y: expect.closeTo(4.5), yaw: expect.closeTo(1) });
});
