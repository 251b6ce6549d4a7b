import { expect, test } from "@jest/globals";
import { compose, ORIGIN, poseAfter, relativeTo, speedToStopWithin, stoppingDistance } from "./arc.ts";

const near = (x, y, yaw) => ({
  x: expect.closeTo(x, 9),
  y: expect.closeTo(y, 9),
  yaw: expect.closeTo(yaw, 9),
});

test("a twist without a turn leads along a line", () => {
  expect(poseAfter({ vx: 0.5, vy: -1, wz: 0 }, 3)).toEqual(near(1.5, -3, 0));
  expect(poseAfter({ vx: 0.5, vy: -1, wz: 1 }, 0)).toEqual(ORIGIN);
});

test("a twist with a turn leads round a circle, also sideways", () => {
  expect(poseAfter({ vx: 1, vy: 0, wz: 0.5 }, Math.PI)).toEqual(near(2, 2, Math.PI / 2));
  expect(poseAfter({ vx: 0, vy: 1, wz: -0.5 }, Math.PI)).toEqual(near(2, 2, -Math.PI / 2));
});

test("relativeTo undoes compose", () => {
  const [frame, step] = [
    { x: 1, y: 2, yaw: Math.atan2(3, 4) },
    { x: 5, y: 10, yaw: 0.25 },
  ];
  expect(compose(frame, step)).toEqual(near(-1, 13, frame.yaw + 0.25));
  expect(relativeTo(frame, compose(frame, step))).toEqual(near(5, 10, 0.25));
});

test("a stopping distance and its speed give each other", () => {
  expect(stoppingDistance(3, 1.5, 0.2)).toBeCloseTo(3.6);
  expect(speedToStopWithin(3.6, 1.5, 0.2)).toBeCloseTo(3);
  expect(speedToStopWithin(-1, 1.5, 0.2)).toBeCloseTo(0);
});
