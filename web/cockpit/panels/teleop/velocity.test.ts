import { expect, test } from "@jest/globals";
import { Velocity } from "./velocity.ts";

function measure(...poses) {
  const velocity = new Velocity();
  for (const [ts, x, y, yaw] of poses) velocity.add({ ts, x, y, yaw });
  return velocity.twist;
}

test("speed is in the robot's own frame, and a turn through half a circle is no jump", () => {
  const twist = measure([0, 0, 0, Math.PI - 0.1], [0.5, -0.4, -0.1, 0.1 - Math.PI]);
  expect(twist).toEqual({ vx: expect.closeTo(0.8), vy: expect.closeTo(0.2), wz: expect.closeTo(0.4) });
});

test("only the last moments count", () => {
  expect(measure([0, 0, 0, 0], [1, 5, 0, 0], [1.3, 5, 0, 0]).vx).toBe(0);
});

test("no speed comes of a clock that stands or runs back", () => {
  expect(measure([3, 0, 0, 0], [3, 1, 0, 0])).toBeUndefined();
  expect(measure([9, 9, 0, 0], [1, 0, 0, 0])).toBeUndefined();
});
