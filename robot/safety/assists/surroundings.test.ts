import { expect, test } from "@jest/globals";
import { footprintOf } from "../../../protocol/drive/footprint.ts";
import { SurroundingsBuilder, seesToward } from "./surroundings.ts";

const SENSOR = { x: 0.25, y: -0.125 };

function built(points, footprint = 0.5) {
  const builder = new SurroundingsBuilder(footprintOf(footprint), SENSOR);
  for (const [x, y, isObstacle = true] of points) builder.add(x, y, isObstacle);
  return builder.build(12);
}

const polar = (degrees, metres) => [
  SENSOR.x + metres * Math.cos((degrees * Math.PI) / 180),
  SENSOR.y + metres * Math.sin((degrees * Math.PI) / 180),
];

test("of the points in each half degree round the sensor, the nearest is kept", () => {
  const kept = [polar(30.2, 2), polar(30.7, 3), polar(60.2, 1), polar(359.9, 4)];
  const hidden = [polar(30.1, 2.1), polar(30.4, 5), polar(60.3, 1.1)];
  expect(built([hidden[0], hidden[2], ...kept, hidden[1]]).points).toEqual(kept.flat());
});

test("a point on the robot, or one that is no number, is no obstacle and shows nothing", () => {
  const { points, seen } = built([
    [0.35, 0.35],
    [0.5, 0],
    [0, -0.49],
    [Number.NaN, 1],
    [1, Infinity],
  ]);
  expect([points, seen.includes(1)]).toEqual([[], false]);
});

test("a point beside a long robot is not on it", () => {
  const long = [
    [1, 0.2],
    [-1, 0.2],
    [-1, -0.2],
    [1, -0.2],
  ];
  expect(
    built(
      [
        [0, 0.3],
        [0.9, 0.1],
      ],
      long,
    ).points,
  ).toEqual([0, 0.3]);
});

test("the floor is no obstacle, but shows that the sensor sees its sector of 10°", () => {
  const surroundings = built([[...polar(125, 2), false]]);
  const sees = (degrees) => {
    const [x, y] = polar(degrees, 0.5);
    return seesToward(surroundings, { x, y });
  };
  expect(surroundings.points).toEqual([]);
  expect([119, 121, 129, 131, 305].map(sees)).toEqual([false, true, true, false, false]);
});
