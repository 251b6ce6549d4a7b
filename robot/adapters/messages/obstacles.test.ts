import { expect, test } from "@jest/globals";
import { Frames } from "./frames.ts";
import { obstacleReader } from "./obstacles.ts";

const header = (frame_id, sec = 100) => ({ frame_id, stamp: { sec, nanosec: 0 } });
const edge = (parent, child, x, z = 0) => ({
  header: header(parent),
  child_frame_id: child,
  transform: { translation: { x, y: 0, z }, rotation: { x: 0, y: 0, z: 0, w: 1 } },
});
const TREE = [
  edge("map", "r1/base_footprint", 30),
  edge("r1/base_footprint", "r1/base_link", 0, 0.1),
  edge("r1/base_link", "laser", 0.2, 0.1),
];
const scanIn = (frame) => ({
  header: header(frame),
  angle_min: 0,
  angle_increment: 1,
  range_min: 0,
  range_max: 9,
  ranges: [1],
});

async function read(
  message,
  { type = "sensor_msgs/msg/LaserScan", wallMs = 100_000, transforms = TREE, ...source } = {},
) {
  const frames = new Frames();
  frames.add({ transforms }, true);
  let reading;
  const problem = await new Promise((explain) => {
    const take = async (taken) => {
      reading = taken;
    };
    obstacleReader(type, frames, { ...source, take, explain })(() => message, { monotonicMs: 5000, wallMs });
  });
  return reading ?? problem;
}

test.each([
  ["the lowest base frame", "laser", {}, [0.2, 0, 0.2]],
  ["the frame that the owner names", "laser", { baseFrame: "r1/base_link" }, [0.2, 0, 0.1]],
  ["the base, from the world", "map", {}, [-30, 0, 0]],
  ["the base itself, with no tf", "base_link", { transforms: [] }, [0, 0, 0]],
  ["the owner's mount, with no tf", "laser", { transforms: [], mount: [1, 2, 3, 0, 0, 0, 1] }, [1, 2, 3]],
])("a reading is placed in %s", async (_where, frame, options, place) => {
  const { mount } = await read(scanIn(frame), options);
  expect(mount.slice(0, 3)).toEqual(place.map((part) => expect.closeTo(part)));
});

test("a reading that cannot be placed, or is of another type, is not used and says why", async () => {
  expect(await read(scanIn("sonar"))).toBe('tf has no transform from "sonar" to "base_link" yet');
  expect(await read(scanIn("laser"), { baseFrame: "chassis" })).toContain('to "chassis"');
  expect(await read({}, { type: "sensor_msgs/msg/Range" })).toContain("not LaserScan or PointCloud2");
});

test("a stamp gives a reading's age, unless its clock is plainly another", async () => {
  const ageAt = async (wallMs) => 5000 - (await read(scanIn("laser"), { wallMs })).captureMs;
  expect(await Promise.all([100_120, 103_000, 97_000].map(ageAt))).toEqual([120, 0, 0]);
});

test("a cloud's points are read as they are, and the mount goes with them", async () => {
  const fields = ["x", "y", "z"].map((name, index) => ({ name, offset: 4 * index, datatype: 7 }));
  const cloud = { header: header("laser"), width: 1, height: 1, fields, point_step: 12, row_step: 12 };
  const { points, mount } = await read(
    { ...cloud, data: Float32Array.of(1, 2, 3) },
    { type: "sensor_msgs.PointCloud2" },
  );
  expect([[...points], mount[0]]).toEqual([[1, 2, 3], expect.closeTo(0.2)]);
});
