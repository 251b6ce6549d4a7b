import { beforeAll, expect, test } from "@jest/globals";
import sharp from "sharp";
import { listen, openPage } from "../channels/pages.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, output, signal } from "../support/process.ts";
import { startRig } from "../support/rig.ts";
import { bytes, openAdapter, sourceRos, startNode, turned } from "./ros.ts";

const STRING = "std_msgs/String";
const OFTEN = { hz: 20 };

let ros, adapter, rig, page;
beforeAll(async () => {
  sourceRos(12);
  ros = startNode();
  [adapter, rig] = await Promise.all([openAdapter({ namespace: "rover" }), startRig()]);
  page = await openPage(rig);
});

const expose = (name, address, settings = {}) => adapter.rx(rig.robot, name, address, settings);
const offered = () => page.manifest.get().channels.map(({ name }) => name);
const logs = (pattern) =>
  eventually(() => expect(adapter.log.lines).toContainEqual(expect.stringMatching(pattern)));
async function firstValue(name, viewer = page) {
  const { frames, leave } = listen(viewer, name);
  await eventually(() => expect(frames).not.toEqual([]));
  leave();
  return frames[0].value;
}
const near = (values) => values.map((value) => expect.closeTo(value, 4));
const link = (parent, child, translation, rotation = { w: 1 }) => ({
  header: { frame_id: parent },
  child_frame_id: child,
  transform: { translation, rotation },
});

test("a custom type that appears late reaches the page by its schema, with every value as it was", async () => {
  expose("health", "health");
  const wheels = [9007199254740991n, 9007199254740993n].map((ticks) => ({ name: "vorn-außen", ticks }));
  await ros.publish(
    "/rover/health",
    "rover_msgs/Health",
    { wheels, covariance: [1, NaN, -Infinity], blob: bytes([0, 255]) },
    OFTEN,
  );
  const value = await firstValue("health");
  expect(value.wheels).toEqual(wheels.map((wheel) => ({ ...wheel, amps: 1.5 })));
  expect([[...value.covariance], [...value.blob]]).toEqual([
    [1, NaN, -Infinity],
    [0, 255],
  ]);
});

test("a topic is subscribed to only while it is watched, and a reliable and a best-effort publisher are both heard", async () => {
  await ros.publish("/mixed", STRING, { data: "reliable" }, OFTEN);
  expose("mixed", "/mixed", { encoding: "text.json.v1", maxHz: 1000 });
  await eventually(() => expect(offered()).toContain("mixed"));
  expect(ros.heard("/mixed subscribers")).toEqual([]);
  const { values, leave } = listen(page, "mixed");
  await eventually(() => expect(values()).toContain("reliable"));
  await ros.publish("/mixed", STRING, { data: "best effort" }, { ...OFTEN, bestEffort: true });
  await eventually(() => expect(new Set(values().slice(-6))).toEqual(new Set(["reliable", "best effort"])));
  leave();
  await ros.hears("/mixed subscribers", 0);
});

test("a map that was published once as transient local reaches three viewers in turn", async () => {
  const info = {
    resolution: 0.05,
    width: 3,
    height: 2,
    origin: { position: { x: -1, y: 2 }, orientation: turned(0.5) },
  };
  await ros.publish(
    "/map",
    "nav_msgs/OccupancyGrid",
    { header: { frame_id: "map" }, info, data: [0, 100, -1, 50, 0, 0] },
    { durable: true },
  );
  expose("floor", "/map", { encoding: "costmap.zlib.v1" });
  listen(page, "floor");
  for (const key of ["viewer", "other", "admin"]) {
    const { cells, ...shape } = await firstValue("floor", await openPage(rig, key));
    expect([shape, [...cells]]).toEqual([
      { w: 3, h: 2, res: 0.05, origin: near([-1, 2, 0.5]) },
      [0, 100, 255, 50, 0, 0],
    ]);
  }
});

test("pose, scan, path and cloud arrive in the map's frame from their first frame, through a namespace's tf", async () => {
  const tf = "tf2_msgs/TFMessage";
  const transforms = [
    link("map", "odom", { x: 576 }, turned(Math.PI / 2)),
    link("odom", "base_link", { x: 1 }),
  ];
  await ros.publish("/rover/tf", tf, { transforms }, OFTEN);
  await ros.publish(
    "/rover/tf_static",
    tf,
    { transforms: [link("base_link", "laser", { x: 0.25, z: 0.5 })] },
    { durable: true },
  );
  const [odom, laser] = [{ frame_id: "odom", stamp: { sec: 12, nanosec: 5e8 } }, { frame_id: "laser" }];
  const at = (x, y) => ({ pose: { position: { x, y } } });
  await ros.publish(
    "/rover/base/odom",
    "nav_msgs/Odometry",
    { header: odom, child_frame_id: "base_link", pose: at(1, 0) },
    OFTEN,
  );
  await ros.publish(
    "/rover/plan",
    "nav_msgs/Path",
    { header: odom, poses: [at(1, 0), at(2, 3)] },
    { durable: true },
  );
  const ranges = [1.5, NaN, Infinity, -Infinity];
  await ros.publish(
    "/rover/scan",
    "sensor_msgs/LaserScan",
    { header: laser, angle_increment: 0.5, ranges },
    { ...OFTEN, bestEffort: true },
  );
  const fields = ["x", "y", "z"].map((name, index) => ({ name, offset: 4 * index, datatype: 7, count: 1 }));
  const data = bytes(new Float32Array([1.02, -2.02, 0.02, 0, 0, 0, 0, 0]).buffer);
  await ros.publish(
    "/rover/points",
    "sensor_msgs/PointCloud2",
    { header: laser, width: 1, height: 1, point_step: 32, fields, data },
    OFTEN,
  );
  expose("odom", "base/odom", { encoding: "pose.json.v1" });
  expose("plan", "plan", { encoding: "path.json.v1" });
  expose("scan", "scan", { encoding: "scan.f32.v1" });
  expose("cloud", "points", { encoding: "voxels.zlib.v1" });

  const [pose, path, scan, cloud] = await Promise.all(
    ["odom", "plan", "scan", "cloud"].map((name) => firstValue(name)),
  );
  expect([pose.x, pose.y, pose.yaw, pose.ts]).toEqual(near([576, 1, Math.PI / 2, 12.5]));
  expect(path).toEqual([near([576, 1]), near([573, 2])]);
  expect([scan.origin, [...scan.ranges]]).toEqual([near([576, 1.25, Math.PI / 2]), ranges]);
  expect([...cloud.centres]).toEqual(near([578.025, 2.275, 0.525]));
  await ros.hears("/rover/tf subscribers", 0);
});

const RED_AND_BLUE = ["100", "001"];
const floats = (value) => [...Buffer.from(Float32Array.of(value).buffer)];

/** Publishes a picture, and gives the colours that a viewer sees near its bottom left and right, as on or off. */
async function seenAs(type, message) {
  const name = `camera_${ros.reports.length}`;
  await ros.publish(`/${name}`, `sensor_msgs/${type}`, message, { hz: 10 });
  adapter.camera(rig.robot, name, `/${name}`, {});
  const { data, info } = await sharp(await firstValue(name))
    .raw()
    .toBuffer({ resolveWithObject: true });
  return [0.25, 0.75].map((across) => {
    const at = ((info.height - 2) * info.width + Math.round(across * info.width)) * 3;
    return [...data.subarray(at, at + 3)].map((level) => Number(level > 127)).join("");
  });
}

function halves(encoding, width, step, left, right) {
  const row = Buffer.alloc(step)
    .fill(Buffer.from(left))
    .fill(Buffer.from(right), Math.floor(step / 24) * 12);
  return { width, height: 33, step, encoding, data: bytes(Buffer.concat(Array(33).fill(row))) };
}

test.each([
  ["bgr8", 410, 1248, [0, 0, 255], [255, 0, 0]],
  ["rgb8", 641, 1923, [255, 0, 0], [0, 0, 255]],
  ["yuv422", 848, 1696, [90, 81, 240, 81], [240, 41, 110, 41]],
  ["uyvy", 64, 128, [90, 81, 240, 81], [240, 41, 110, 41]],
  ["yuv422_yuy2", 64, 128, [81, 90, 81, 240], [41, 240, 41, 110]],
  ["yuyv", 64, 128, [81, 90, 81, 240], [41, 240, 41, 110]],
])("an image in %s, %d wide with a step of %d, is straight, with red as red", async (...image) => {
  expect(await seenAs("Image", halves(...image))).toEqual(RED_AND_BLUE);
});

test.each([
  ["16UC1", 128, [0xe8, 0x03], [0, 0]],
  ["32FC1", 256, floats(1), floats(NaN)],
])(
  "a depth image in %s is visible, and empty where it has no reading",
  async (encoding, step, valid, invalid) => {
    const [left, right] = await seenAs("Image", halves(encoding, 64, step, valid, invalid));
    expect([left, right]).toEqual([expect.stringContaining("1"), "000"]);
  },
);

test.each([
  ["jpg", "mjpeg"],
  ["rgb8; jpeg compressed bgr8", "mjpeg"],
  ["h264", "h264"],
])("a compressed image whose format says %j plays", async (format, muxer) => {
  const graph = "color=red:32x48[a];color=blue:32x48[b];[a][b]hstack";
  const command = ["ffmpeg", "-filter_complex", graph, "-frames:v", "1", "-bf", "0", "-f", muxer, "-"];
  const data = bytes(await output(command, { encoding: "buffer" }));
  expect(await seenAs("CompressedImage", { format, data })).toEqual(RED_AND_BLUE);
});

test("a pattern exposes each topic that matches, but none that is hidden or has an entry of its own", async () => {
  expose("all", "/many/*");
  expose("secret", "/many/secret", { requiredScope: "secrets" });
  for (const name of ["/many/secret", "/many/_hidden", "/manyfold", "/many/a", "/many/deep/b"])
    await ros.publish(name, STRING, { data: name }, OFTEN);
  expect(await Promise.all([firstValue("/many/a"), firstValue("/many/deep/b")])).toEqual([
    { data: "/many/a" },
    { data: "/many/deep/b" },
  ]);
  expect(
    offered()
      .filter((name) => name.startsWith("/many"))
      .sort(),
  ).toEqual(["/many/a", "/many/deep/b"]);
});

test("an image with no encoding, an encoding that does not fit and an unknown type are each named", async () => {
  await ros.publish("/picture", "sensor_msgs/Image");
  expose("picture", "/picture");
  expose("misfit", "/picture", { encoding: "pose.json.v1" });
  expose("unknown", "/unknown", { type: "no_msgs/Such" });
  await logs(/"picture": \/picture carries images: list it under cameras/);
  await logs(/"misfit": sensor_msgs\/msg\/Image cannot be sent as pose.json.v1/);
  await logs(/"unknown": cannot load the type no_msgs\/msg\/Such .* workspace/);
});

test("a picture that ROS delivers late shows its age, here on simulated time", async () => {
  await ros.clear();
  await ros.publish("/clock", "rosgraph_msgs/Clock", { clock: { sec: 300 } }, OFTEN);
  const image = { ...halves("rgb8", 64, 192, [0], [255]), header: { stamp: { sec: 200 } } };
  await ros.publish("/late", "sensor_msgs/Image", image, { hz: 10, stampStepNs: 1000 });
  adapter.camera(rig.robot, "late", "/late", {});
  const { frames, leave } = listen(page, "late");
  await eventually(() => {
    expect(frames.at(-1).captureMs - frames.at(-5).captureMs).toBeLessThan(50);
    expect(frames.at(-1).ageMs).toBeGreaterThan(700);
  });
  leave();
});

test("a camera on a topic that is no image tells its viewers so", async () => {
  await ros.publish("/words", STRING);
  adapter.camera(rig.robot, "words", "/words", {});
  listen(page, "words");
  const problem = () => page.manifest.get().media.cameras.find(({ name }) => name === "words").problem;
  await eventually(() => expect(problem()).toContain("std_msgs/msg/String, which is no image"));
});

test("when the helper is killed, an open subscription returns", async () => {
  await ros.clear();
  await ros.publish("/steady", STRING, { data: "before" }, OFTEN);
  expose("steady", "/steady", { encoding: "text.json.v1" });
  const { values } = listen(page, "steady");
  await eventually(() => expect(values()).toContain("before"));
  signal(descendants(process.pid).find(({ command }) => command.includes("relay.py")).pid, "SIGKILL");
  await ros.clear();
  await ros.publish("/steady", STRING, { data: "after" }, OFTEN);
  await eventually(() => expect(values()).toContain("after"));
});
