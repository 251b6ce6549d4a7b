import { expect, test } from "@jest/globals";
import { driveSettings } from "../settings.ts";

const guard = (obstacles) => driveSettings({ footprint: 0.3, obstacles }).obstacles;
const circle = (corners, radius = 1) =>
  Array.from({ length: corners }, (_, index) =>
    [Math.cos, Math.sin].map((part) => radius * part((2 * Math.PI * index) / corners)),
  );

test("the assists take the documented defaults, and settled settings can be settled again", () => {
  expect(driveSettings({ maxLinear: 3 }).maxReverse).toBe(1.5);
  expect(guard({})).toEqual({ margin: 0.05, crawl: 0.1, timeoutMs: 500, minHeight: 0.05, maxHeight: 1.5 });
  const settled = driveSettings({ footprint: circle(4), obstacles: {}, rearCamera: "back" });
  expect(driveSettings(settled)).toEqual(settled);
});

test.each([
  ["maxReverse", 0, 100],
  ["fullSpeedDelayMs", 50, 60_000],
  ["maxAcceleration", 0.01, 100],
  ["maxAngularAcceleration", 0.01, 100],
  ["braking", 0.05, 100],
  ["reactionMs", 0, 3000],
  ["footprint", 0.01, 20],
  ["obstacles.margin", 0.01, 2],
  ["obstacles.crawl", 0, 1],
  ["obstacles.timeoutMs", 50, 5000],
])("%s is taken from %d to %d, and refused by name otherwise", (path, least, most) => {
  const [outer, inner] = path.split(".");
  const settle = (value) =>
    inner ? guard({ [inner]: value })[inner] : driveSettings({ [outer]: value })[outer];
  expect([settle(least), settle(most)]).toEqual([least, most]);
  for (const value of [least - 0.001, most + 1, Number.NaN]) {
    const problem = `is ${value}: give a number from ${least} to ${most}`;
    const error = { path: path.split("."), problem, message: `the drive's ${path} ${problem}` };
    expect(() => settle(value)).toThrow(expect.objectContaining(error));
  }
});

test("the heights are within 10 m, and in order", () => {
  expect(guard({ minHeight: -10, maxHeight: -9 })).toMatchObject({ minHeight: -10, maxHeight: -9 });
  expect(() => guard({ minHeight: -11 })).toThrow("minHeight is -11: give a number from -10 to 10");
  expect(() => guard({ maxHeight: 11 })).toThrow("maxHeight is 11: give a number from -10 to 10");
  expect(() => guard({ minHeight: 1.5 })).toThrow("obstacles.maxHeight must be above 1.5");
});

test("the guard needs a footprint", () => {
  expect(() => driveSettings({ obstacles: {} })).toThrow("footprint is missing: the obstacle guard needs it");
});

test.each([
  ["text", "0.3"],
  ["too many corners", circle(33)],
  [
    "a corner too far",
    [
      [1, 1],
      [-21, 0],
      [1, -1],
    ],
  ],
  [
    "a corner of three numbers",
    [
      [1, 1],
      [-1, 0, 0],
      [1, -1],
    ],
  ],
  [
    "a corner of text",
    [
      [1, 1],
      ["-1", 0],
      [1, -1],
    ],
  ],
  ["a corner that is no list", [[1, 1], "10", [1, -1]]],
])("a footprint with %s is refused", (_what, footprint) => {
  expect(() => driveSettings({ footprint })).toThrow(
    "footprint must be a radius, or up to 32 corners as [x, y] within 20 m",
  );
});

test.each([
  ["no corners", []],
  [
    "corners on a line",
    [
      [1, 1],
      [0, 0],
      [-1, -1],
    ],
  ],
  [
    "corners in a crossed order",
    [
      [1, 1],
      [-1, -1],
      [-1, 1],
      [1, -1],
    ],
  ],
])(
  "a footprint with %s is refused, since it would leave a part of the robot unguarded",
  (_what, footprint) => {
    expect(() => driveSettings({ footprint })).toThrow("footprint must go round the robot");
  },
);

test.each([
  ["as large as allowed", circle(32, 20)],
  [
    "ahead of its origin",
    [
      [2, 5],
      [3, 5],
      [3, 6],
      [2, 6],
    ],
  ],
  [
    "like a fork",
    [
      [-1, 2],
      [9, 2],
      [9, 1],
      [1, 1],
      [1, -1],
      [9, -1],
      [9, -2],
      [-1, -2],
    ],
  ],
])("a footprint %s is taken", (_what, footprint) => {
  expect(driveSettings({ footprint }).footprint).toEqual(footprint);
});
