import { expect, test } from "@jest/globals";
import { seesToward } from "../../safety/assists/surroundings.ts";
import { driveSettings } from "../../safety/settings.ts";
import { ObstacleReadings } from "./obstacles.ts";

const SCAN = { angleMin: 0, angleIncrement: Math.PI / 2, rangeMin: 0.3, rangeMax: 10, ranges: [1] };
const near = (...numbers) => numbers.map((number) => expect.closeTo(number, 5));

function setUp(settings = { footprint: 0.2, obstacles: {} }) {
  const events = [];
  const readings = new ObstacleReadings(
    driveSettings(settings),
    () => 5000,
    (event) => events.push(event),
  );
  const read = (reading) => {
    readings.take(reading);
    return events.at(-1).surroundings;
  };
  return { events, readings, read };
}

test("a scan reaches the core at once, placed by its mount, also upside down", () => {
  const { events, read } = setUp();
  const upsideDown = [0.1, 0, 0.3, 1, 0, 0, 0];
  const { points, sensor, rangeM } = read({ ...SCAN, angleMin: Math.PI / 2, mount: upsideDown, name: "top" });
  expect([points, sensor, rangeM]).toEqual([near(0.1, -1), { x: 0.1, y: 0 }, 10]);
  expect(events).toMatchObject([{ sensor: "top", takenMs: 5000 }]);
});

test.each([
  ["infinity met nothing", Infinity, [], true],
  ["zero met nothing", 0, [], true],
  ["past the greatest range met nothing", 81.91, [], true],
  ["NaN saw nothing", Number.NaN, [], false],
  ["too near to measure is at the least range", -Infinity, near(0.3, 0), true],
  ["below the least range is at it", 0.1, near(0.3, 0), true],
])("a beam of %s", (_what, range, points, seen) => {
  const surroundings = setUp().read({ ...SCAN, ranges: [range, Infinity] });
  expect([surroundings.points, seesToward(surroundings, { x: 1, y: 0.01 })]).toEqual([points, seen]);
});

test("a covered lidar, which gives nothing but zeros, sees nothing", () => {
  expect(setUp().read({ ...SCAN, ranges: [0, 0, 0, 0] }).seen).not.toContain(1);
});

test("of a depth camera's cloud, the floor, what the robot passes under and the lost points are no obstacles", () => {
  const optical = [0.1, 0, 0.5, -0.5, 0.5, -0.5, 0.5];
  const [floor, overhead, lost, box] = [
    [0, 0.49, 1],
    [0, -1.1, 1],
    [0, 0, 0],
    [-0.4, 0.2, 2],
  ];
  const { points } = setUp().read({ points: [floor, overhead, lost, box].flat(), mount: optical });
  expect(points).toEqual(near(2.1, 0.4));
});

test("a cloud in the world's frame is seen from the base", () => {
  const { points, sensor } = setUp().read({ points: [31, 5, 1], mount: [-30, -5, 0, 0, 0, 0, 1] });
  expect([points, sensor]).toEqual([near(1, 0), { x: 0, y: 0 }]);
});

test("a large cloud is read over many turns of the event loop, keeps its time, and is not queued behind", async () => {
  const { events, readings } = setUp();
  const points = new Float32Array(300_000).fill(1);
  points.set([0.5, 0, 1], points.length - 3);
  const read = readings.take({ points, captureMs: 4900 });
  await readings.take({ points: [] });
  let turns = 0;
  for (; events.length === 0; turns++) await new Promise(setImmediate);
  await read;
  expect(turns).toBeGreaterThan(10);
  expect(events).toMatchObject([{ takenMs: 4900, surroundings: { points: [0.5, 0, 1, 1] } }]);
});

test.each([
  [{}, "give a scan's ranges, or points"],
  [{ points: [1, 2] }, "give a scan's ranges, or points"],
  [{ points: { length: 12_000_003 } }, "at most 4000000 points"],
  [{ ...SCAN, mount: [0, 0, 0] }, "a mount is"],
  [{ ...SCAN, mount: [0, 0, 0, 0, 0, 0, 0] }, "a mount is"],
  [{ ...SCAN, captureMs: Number.NaN }, "time is a number"],
  [{ ...SCAN, angleIncrement: undefined }, "a scan needs"],
  [{ ...SCAN, rangeMax: 0 }, "a scan needs"],
])("%j is refused with its cause", (reading, message) => {
  expect(() => setUp().readings.take(reading)).toThrow(message);
});

test("a ninth sensor is refused, and so is any reading while the guard is off", () => {
  const { readings } = setUp();
  for (const name of "abcdefgha") readings.take({ ...SCAN, name });
  expect(() => readings.take({ ...SCAN, name: "i" })).toThrow("at most 8 sensors");
  expect(() => setUp({}).readings.take(SCAN)).toThrow("set drive.obstacles");
});
