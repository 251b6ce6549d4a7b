import { expect, test } from "@jest/globals";
import { cornerSpeed, distanceTo, footprintOf, reachOf } from "./footprint.ts";

// biome-ignore format: one corner a line would hide the shapes
const [TRIANGLE, FORK] = [[[4, 1], [1, 5], [1, 1]], [[0, 0], [3, 0], [3, 1], [1, 1], [1, 2], [3, 2], [3, 3], [0, 3]]];

test("a round robot reaches as far as its radius, and turning on the spot moves no corner", () => {
  const round = footprintOf(0.5);
  expect([reachOf(round), distanceTo(round, 3, 4), distanceTo(round, 0, 0)]).toEqual([0.5, 4.5, -0.5]);
  expect(cornerSpeed(round, { vx: 0, vy: 0, wz: 9 })).toBe(0);
});

test("a polygon's reach and speed are those of its furthest corner", () => {
  expect(reachOf(footprintOf(TRIANGLE))).toBeCloseTo(Math.hypot(1, 5));
  expect(cornerSpeed(footprintOf(TRIANGLE), { vx: -2, vy: 3, wz: 2 })).toBeCloseTo(13);
});

test.each([
  ["beside a slanted edge", TRIANGLE, 6.5, 6, 5],
  ["inside a slanted edge", TRIANGLE, 2.1, 2.7, -0.5],
  ["just outside it", TRIANGLE, 2.9, 3.3, 0.5],
  ["past a corner", TRIANGLE, 7, -3, 5],
  ["left of it all", TRIANGLE, -1, 3, 2],
  ["between the prongs of a fork", FORK, 2.5, 1.25, 0.25],
  ["on a prong", FORK, 2.5, 2.25, -0.25],
])("the distance to a point %s", (_where, corners, x, y, metres) => {
  for (const order of [corners, corners.toReversed()])
    expect(distanceTo(footprintOf(order), x, y)).toBeCloseTo(metres);
});
