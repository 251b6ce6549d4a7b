import { expect, test } from "@jest/globals";
import { driveSettings } from "../settings.ts";
import { DeadReckoning } from "./dead-reckoning.ts";

const twist = (vx, vy = 0, wz = 0) => ({ vx, vy, wz });

/** At 1000 ms it is at the origin, and goes at `velocity`. */
function going(velocity, settings = {}) {
  const motion = new DeadReckoning(driveSettings({ braking: 2, ...settings }));
  motion.advance(velocity, 1000);
  return motion;
}

test("a base counts as speeding up at once", () => {
  const motion = going(twist(0.5));
  expect(motion.pose.x).toBe(0);
  motion.advance(twist(1, -2), 1100);
  expect(motion.velocity).toEqual(twist(1, -2));
  expect([motion.pose.x, motion.pose.y]).toEqual([0.1, -0.2]);
});

test.each([
  ["still braking", 0, 200, 0.6, 0.16],
  ["at rest", 0, 2000, 0, 0.25],
  ["at a lower speed", 0.5, 500, 0.5, 0.3125],
  ["going the other way", -2, 600, -2, 0.05],
])("a base at 1 m/s slows no harder than its braking, until it is %s", (_then, told, ms, speed, metres) => {
  for (const sign of [1, -1]) {
    const motion = going(twist(sign));
    motion.advance(twist(sign * told), 1000 + ms);
    expect(motion.velocity.vx).toBeCloseTo(sign * speed);
    expect(motion.pose.x).toBeCloseTo(sign * metres, 5);
  }
});

test("a steady speed holds, also over no time", () => {
  const motion = going(twist(1));
  motion.advance(twist(1), 1000);
  motion.advance(twist(1), 1500);
  expect(motion.pose.x).toBe(0.5);
});

test("a turn slows as the robot's rim would", () => {
  const motion = going(twist(0, 0, 1), { footprint: 0.5 });
  motion.advance(twist(0), 1100);
  expect(motion.velocity.wz).toBeCloseTo(0.6);
});

test("odometry corrects the velocity, but cannot hide a commanded one, and nonsense is ignored", () => {
  const motion = going(twist(0));
  motion.measure(twist(1000));
  motion.measure(twist(1001));
  motion.measure(twist(0, Number.NaN));
  expect(motion.velocity).toEqual(twist(1000));
  motion.measure(twist(0));
  motion.advance(twist(0.5), 1010);
  expect(motion.velocity).toEqual(twist(0.5));
});

test("a past pose lies between those of the steps around it", () => {
  const motion = going(twist(0), { footprint: 0.2, obstacles: {} });
  motion.advance(twist(1), 1100);
  motion.advance(twist(2), 1200);
  motion.advance(twist(4), 1300);
  motion.advance(twist(4), 1301);
  const metres = [1050, 1150, 1301].map((atMs) => motion.poseAt(atMs).x);
  expect(metres).toEqual([0.05, 0.2, 0.704].map((value) => expect.closeTo(value, 6)));
});
