import { beforeAll, expect, test } from "@jest/globals";
import sharp from "sharp";
import { listen, openPage } from "../channels/pages.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, signal } from "../support/process.ts";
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

test("raw and compressed images are cameras: padded bgr8 is straight, with red as red", async () => {
  const [width, height, step] = [410, 32, 1248];
  const rows = Buffer.alloc(step * height);
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) rows[y * step + x * 3 + (x < 200 ? 2 : 0)] = 255;
  await ros.publish(
    "/raw",
    "sensor_msgs/Image",
    { width, height, step, encoding: "bgr8", data: bytes(rows) },
    OFTEN,
  );
  const jpeg = await sharp({ create: { width: 64, height: 48, channels: 3, background: "#0f0" } })
    .jpeg()
    .toBuffer();
  await ros.publish(
    "/packed",
    "sensor_msgs/CompressedImage",
    { format: "rgb8; jpeg compressed bgr8", data: bytes(jpeg) },
    OFTEN,
  );
  for (const name of ["raw", "packed"]) adapter.camera(rig.robot, name, `/${name}`, {});
  const colourAt = async (picture, left, top) => {
    const pixel = await sharp(picture).extract({ left, top, width: 1, height: 1 }).raw().toBuffer();
    return [...pixel].map((level) => Math.round(level / 255));
  };
  const [raw, packed] = await Promise.all([firstValue("raw"), firstValue("packed")]);
  expect([await colourAt(raw, 180, 30), await colourAt(raw, 220, 30), await colourAt(packed, 5, 5)]).toEqual([
    [1, 0, 0],
    [0, 0, 1],
    [0, 1, 0],
  ]);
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
