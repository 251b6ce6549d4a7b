import { expect, test } from "@jest/globals";
import { boundsOf, gridAt } from "./geo.ts";
import { Trail } from "./trail.ts";

const at = (longitude, latitude = 10) => ({ latitude, longitude });

test.each([
  [[5], [5, 5]],
  [
    [-10, 30, 20],
    [-10, 30],
  ],
  [
    [179, -179],
    [179, 181],
  ],
  [
    [-170, 175, -178, 170],
    [170, 190],
  ],
  [
    [-100, 0, 100],
    [-100, 100],
  ],
])("the box around longitudes %j spans %j", (longitudes, span) => {
  expect(boundsOf(longitudes.map((longitude) => at(longitude))).map(([, longitude]) => longitude)).toEqual(
    span,
  );
});

test("the grid is in true metres at any latitude, and finite at a pole", () => {
  expect(gridAt(0, 18)).toEqual({ stepM: 50, stepPx: expect.closeTo(83.7, 1) });
  expect(gridAt(60, 18)).toEqual({ stepM: 20, stepPx: expect.closeTo(67, 1) });
  expect(gridAt(90, 18)).toEqual(gridAt(-86, 18));
});

test("a trail crosses the antimeridian, has gaps, ignores jitter and is bounded", () => {
  const trail = new Trail();
  for (const longitude of [179.5, 179.500001, -179.5]) trail.add(at(longitude));
  trail.interrupt();
  trail.add(at(-179));
  expect(trail.lines()).toEqual([[at(179.5), at(180.5)], [at(181)]]);
  for (let step = 0; step < 3000; step++) trail.add(at(-178 + step / 1000));
  expect(trail.lines().map(({ length }) => length)).toEqual([2000]);
});
