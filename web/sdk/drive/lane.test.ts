import { laneOf, PoseTrail } from "./lane.ts";

const BOX = {
  radius: 0,
  corners: [
    { x: 0.3, y: 0.2 },
    { x: -0.3, y: 0.2 },
    { x: -0.3, y: -0.2 },
    { x: 0.3, y: -0.2 },
  ],
};
const twist = (vx, vy = 0, wz = 0) => ({ vx, vy, wz });
const told = (fields = {}) => ({
  motion: { clockMs: 0, pose: { x: 5, y: 0, yaw: 0 }, velocity: twist(1), stoppingM: 0.6 },
  roundTripMs: 0,
  ...fields,
});
const near = (x, y) => ({ x: expect.closeTo(x), y: expect.closeTo(y) });

test("the lane starts where the robot is now, and not where the picture was taken", () => {
  const lane = laneOf(told({ roundTripMs: 200 }), twist(1), BOX, { x: 4.5, y: 0, yaw: 0 });
  expect(lane.robot[0]).toEqual(near(0.5 + 0.1 + 0.3, 0.2));
  expect(lane.stop[0]).toEqual(near(0.9 + 0.6, 0.2));
  expect(lane.swept.at(-1)[0]).toEqual(near(0.9 + 3, 0.2));
});

test("it follows a turn for a quarter of a circle, a strafe, and a turn on the spot", () => {
  const last = (command) => laneOf(told(), command, BOX).swept.at(-1)[0];
  expect(last(twist(1, 0, 1))).toEqual(near(1 - 0.2, 1 + 0.3));
  expect(last(twist(0, -0.5))).toEqual(near(0.3, 0.2 - 3));
  expect(last(twist(0, 0, 1))).toEqual(near(-0.2, 0.3));
});

test("it ends short of what blocks it", () => {
  const lane = laneOf(told({ limit: { obstacle: { x: 1, y: 0.1 } } }), twist(1), BOX, { x: 4, y: 0, yaw: 0 });
  expect(lane.obstacle).toEqual(near(2, 0.1));
  expect(lane.swept.at(-1)[0].x).toBeCloseTo(1.96);
});

test("it ends beside a wall that the robot meets at a slant, and would pass within its margin", () => {
  const lane = laneOf(told({ limit: { obstacle: { x: 0.4, y: 0.24 } } }), twist(1), BOX);
  expect(lane.swept.at(-1)[0].x).toBeCloseTo(0.42);
});

test("there is none with no command, or from a robot that reports no motion", () => {
  expect(laneOf(told(), twist(0), BOX)).toBeUndefined();
  expect(laneOf(told({ motion: undefined }), twist(1), BOX)).toBeUndefined();
});

test("a trail gives the pose between two beacons, and none before the first", () => {
  const trail = new PoseTrail();
  trail.add({ clockMs: 100, pose: { x: 0, y: 0, yaw: 3 } });
  trail.add({ clockMs: 200, pose: { x: 1, y: 2, yaw: -3 } });
  expect(trail.at(150)).toEqual({ ...near(0.5, 1), yaw: expect.closeTo(Math.PI) });
  expect(trail.at(99)).toBeUndefined();
});
