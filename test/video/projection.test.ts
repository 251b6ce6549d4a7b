/** A camera's geometry, from the robot's description of it to a place in the page's picture. */
import { Frames } from "../../robot/adapters/messages/frames.ts";
import { geometryOf, infoTopicOf } from "../../robot/adapters/ros2/camera-geometry.ts";
import { projectionOf } from "../../robot/bridge/video/geometry.ts";
import { poseOfMount } from "../../robot/file/mount.ts";
import { project } from "../../web/sdk/video/projection.ts";

const ASPECT = 0.75;
const seen = (geometry, ...points) => project(projectionOf(geometry), ASPECT, points);
const mounted = (mount) => ({ mount: poseOfMount(mount), fovDegrees: 90 });
const near = (x, y) => ({ x: expect.closeTo(x, 3), y: expect.closeTo(y, 3) });

test.each([
  ["level", { x: 0.2, z: 0.5 }, { x: 2.2, y: 1 }, near(0.25, 0.375 + 0.125)],
  ["looking down", { z: 1, pitch: Math.PI / 4 }, { x: 1, y: 0 }, near(0.5, 0.375)],
  ["facing back", { z: 0.5, yaw: Math.PI }, { x: -2, y: 1 }, near(0.75, 0.5)],
  ["upside down", { z: 0.5, roll: Math.PI }, { x: 2, y: 1 }, near(0.75, 0.25)],
])("a camera that is %s", (_name, mount, point, expected) => {
  expect(seen(mounted(mount), point)).toEqual([expected]);
});

test("what lies behind the camera is cut off, and is not mirrored into the sky", () => {
  const corners = seen(mounted({ z: 0.5 }), { x: -2, y: 0 }, { x: 2, y: -0.2 }, { x: 2, y: 0.2 });
  expect(corners).toHaveLength(4);
  expect(Math.min(...corners.map(({ y }) => y))).toBeCloseTo(0.5);
  expect(seen(mounted({ z: 0.5 }), { x: -2, y: 0 })).toEqual([]);
});

test("a geometry that no camera has is refused", () => {
  expect(() => projectionOf({ ...mounted({}), fovDegrees: 1.2 })).toThrow("from 5 to 170 degrees");
  expect(() => projectionOf({ mount: [0, 0, 1, 0, 0, 0, 0], fovDegrees: 60 })).toThrow(
    "a mount with a rotation",
  );
});

describe("from ROS", () => {
  const info = {
    header: { frame_id: "optical" },
    width: 640,
    height: 480,
    distortion_model: "plumb_bob",
    d: [-0.2, 0, 0, 0, 0],
    k: [320, 0, 320, 0, 320, 240, 0, 0, 1],
    p: [160, 0, 320, 0, 0, 160, 240, 0, 0, 0, 1, 0],
    roi: { width: 0 },
  };
  const frames = new Frames();
  const transform = { translation: { x: 0, y: 0, z: 0.5 }, rotation: { x: -0.5, y: 0.5, z: -0.5, w: 0.5 } };
  const header = { frame_id: "base_link", stamp: { sec: 0, nanosec: 0 } };
  frames.add({ transforms: [{ header, child_frame_id: "optical", transform }] }, true);

  test("a raw picture has the lens's distortion, and a rectified one its own matrix", () => {
    const shrunk = 1 - 0.2 * (0.5 ** 2 + 0.25 ** 2);
    const place = (rectified) =>
      seen(
        geometryOf(() => info, frames, rectified),
        { x: 2, y: 1 },
      );
    expect(place(false)).toEqual([near(0.5 - 0.25 * shrunk, 0.375 + 0.125 * shrunk)]);
    expect(place(true)).toEqual([near(0.375, 0.4375)]);
  });

  test.each([
    ["not calibrated", { k: Array(9).fill(0) }],
    ["a fisheye", { distortion_model: "equidistant" }],
    ["cropped", { roi: { width: 320 } }],
    ["unknown to tf", { header: { frame_id: "other" } }],
  ])("a camera that is %s has no geometry", (_name, fields) => {
    expect(geometryOf(() => ({ ...info, ...fields }), frames, false)).toBeUndefined();
  });

  test("camera_info lies beside the base topic", () => {
    expect(["/a/image_raw", "/a/image_raw/compressed"].map(infoTopicOf)).toEqual(
      Array(2).fill("/a/camera_info"),
    );
  });
});
