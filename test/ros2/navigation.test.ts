import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inflateSync } from "node:zlib";
import { beforeAll, expect, jest, test } from "@jest/globals";
import { ReplayedMap } from "../../robot/replay/map.ts";
import { isOffered, isWatched, listen, openPage } from "../channels/pages.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { openAdapter, sourceRos, startNode, turned } from "./ros.ts";

const TF = "tf2_msgs/TFMessage";
const GRID = "nav_msgs/OccupancyGrid";
const PATCH = "map_msgs/OccupancyGridUpdate";
const DOCK = "rover_msgs/action/Dock";
const KEPT = { durable: true };
const OFTEN = { hz: 20 };

let ros, adapter, rig, page;
beforeAll(async () => {
  sourceRos(31);
  ros = startNode();
  [adapter, rig] = await Promise.all([openAdapter(), startRig({ drive() {} })]);
  page = await openPage(rig);
});

function watch(name, settings = {}) {
  adapter.rx(rig.robot, name, `/${name}`, settings);
  const { values } = listen(page, name);
  return { values, becomes: (expected) => eventually(() => expect(values().at(-1)).toMatchObject(expected)) };
}
const near = (...values) => values.map((value) => expect.closeTo(value, 4));
const link = (parent, child, translation, rotation = { w: 1 }) => ({
  header: { frame_id: parent },
  child_frame_id: child,
  transform: { translation, rotation },
});
const grid = (frame_id, side, origin = {}) => ({
  header: { frame_id },
  info: { resolution: 1, width: side, height: side, origin },
  data: Array(side * side).fill(0),
});
const obstacles = ({ cells, w }) =>
  [...cells].flatMap((cell, at) => (cell === 100 ? [[at % w, Math.floor(at / w)]] : []));

test("a kept and a volatile publisher are both heard, and each message once", async () => {
  await ros.publish("/mixed", "std_msgs/String", { data: "volatile" }, OFTEN);
  await ros.publish("/mixed", "std_msgs/String", { data: "kept" }, KEPT);
  adapter.rx(rig.robot, "mixed", "/mixed", { encoding: "text.json.v1", maxHz: 1000 });
  // Both publishers report under this name, in either order. Only the kept one matches two subscriptions.
  await ros.until(() => expect(ros.heard("/mixed subscribers")).toEqual(expect.arrayContaining([1, 2])));
  await sleep(300);
  const { values } = listen(page, "mixed");
  await eventually(() => expect(values()).toEqual(expect.arrayContaining(["volatile", "kept"])));
  await sleep(500);
  for (const data of ["same", "same", "last"]) await ros.send("/mixed", "std_msgs/String", { data });
  await eventually(() => expect(values()).toContain("last"));
  await sleep(200);
  expect(values().filter((value) => value !== "volatile")).toEqual(["kept", "same", "same", "last"]);
});

test("a grid takes its patches, also while nobody watches, and leaves out one that does not fit", async () => {
  await ros.publish("/floor", GRID, grid("map", 10), KEPT);
  await ros.publish("/floor_updates", PATCH);
  const declared = jest.spyOn(rig.robot, "addChannel");
  defer(() => declared.mockRestore());
  adapter.rx(rig.robot, "floor", "/floor", { encoding: "costmap.zlib.v1" });
  // A patch that comes before its grid has nothing to change.
  const first = listen(page, "floor");
  await eventually(() => expect(first.frames).not.toEqual([]));
  first.leave();
  await isWatched(declared.mock.results.at(-1).value, false);
  await ros.hears("/floor_updates subscribers", 1);
  await ros.send("/floor_updates", PATCH, { x: 4, y: 6, width: 2, height: 1, data: [100, 100] });
  await ros.send("/floor_updates", PATCH, { x: 9, y: 0, width: 2, height: 1, data: [100, 100] });
  const { values } = listen(page, "floor");
  await eventually(() =>
    expect(obstacles(values().at(-1))).toEqual([
      [4, 6],
      [5, 6],
    ]),
  );
  await ros.send("/floor_updates", PATCH, { x: 5, y: 6, width: 1, height: 2, data: [0, 100] });
  await eventually(() =>
    expect(obstacles(values().at(-1))).toEqual([
      [4, 6],
      [5, 7],
    ]),
  );
  expect(adapter.log.lines).toContainEqual(
    expect.stringContaining("at (9, 0) lies outside the 10 × 10 grid"),
  );
  await ros.send("/floor", GRID, grid("map", 3));
  await eventually(() => expect([values().at(-1).w, obstacles(values().at(-1))]).toEqual([3, []]));
});

test("what was published once appears when tf can place it, and moves when tf does", async () => {
  await ros.publish("/tf", TF, { transforms: [link("odom", "base_link", { x: 3 })] }, OFTEN);
  await ros.publish("/tf_static", TF, { transforms: [link("base_link", "laser", { x: 0.25 })] }, KEPT);
  await ros.publish("/tf_static", TF, { transforms: [link("base_link", "imu", { z: 0.1 })] }, OFTEN);
  await ros.publish("/scan", "sensor_msgs/LaserScan", { header: { frame_id: "laser" }, ranges: [1] }, OFTEN);
  await ros.publish("/local", GRID, grid("odom", 2, { position: { x: 1 }, orientation: turned(0.5) }), KEPT);
  const poses = [{ pose: { position: { x: 2 } } }];
  await ros.publish("/plan", "nav_msgs/Path", { header: { frame_id: "odom" }, poses }, KEPT);
  const scan = watch("scan", { encoding: "scan.f32.v1" });
  const local = watch("local", { encoding: "costmap.zlib.v1" });
  const plan = watch("plan", { encoding: "path.json.v1" });
  await eventually(() => expect(page.channels.status("plan").reason).toContain('from "odom" to "map"'));

  await ros.publish("/tf", TF, { transforms: [link("map", "odom", {})] }, OFTEN);
  await scan.becomes({ origin: near(3.25, 0, 0) });
  await local.becomes({ origin: near(1, 0, 0.5) });
  await plan.becomes([near(2, 0)]);

  await ros.change("/tf", TF, { transforms: [link("map", "odom", { x: 10 }, turned(Math.PI / 2))] });
  await local.becomes({ origin: near(10, 1, 0.5 + Math.PI / 2) });
  await plan.becomes([near(10, 2)]);
  const sent = local.values().length;
  await sleep(600);
  expect(local.values()).toHaveLength(sent);
});

async function action(name) {
  await ros.act(`/${name}`, DOCK);
  adapter.tx(rig.robot, name, `/${name}`, { publish: "shared", moves: true });
  await isOffered(rig, `${name}:progress`);
  const { values } = listen(page, `${name}:progress`);
  return {
    values,
    async start(running = 1) {
      await eventually(() => page.channels.publish(name, { station: "north" }));
      await ros.hears(`/${name} running`, running);
    },
    becomes: (expected) => eventually(() => expect(values().at(-1)).toMatchObject(expected)),
  };
}
const owner = () => rig.robot.drive.state.get().goal?.channel;

test("an action reports its feedback and its result, and its end clears the goal's owner", async () => {
  const dock = await action("dock");
  await dock.start();
  // Feedback is volatile, and the subscription may not have matched yet.
  await eventually(async () => {
    await ros.feedback("/dock", DOCK, { remaining: 1.5 });
    expect(dock.values().at(-1)).toMatchObject({ state: "running", feedback: { remaining: 1.5 } });
  });
  expect(owner()).toBe("dock");
  await ros.finish("/dock", DOCK, { error_code: 904 }, { how: "abort" });
  await dock.becomes({
    state: "aborted",
    result: { docked: false, error_code: 904 },
    names: { error_code: "FAILED_TO_DETECT_DOCK" },
  });
  expect(owner()).toBeUndefined();
});

test("while an earlier goal still runs, the end of a later one leaves the owner", async () => {
  const patrol = await action("patrol");
  await patrol.start(1);
  await patrol.start(2);
  await ros.finish("/patrol", DOCK, { docked: true }, { how: "succeed" });
  await patrol.becomes({ state: "succeeded", result: { docked: true } });
  expect(owner()).toBe("patrol");
  await ros.finish("/patrol", DOCK, {}, { how: "succeed" });
  await eventually(() => expect(owner()).toBeUndefined());
});

test("meshes that are larger than a frame arrive whole, and only with the model's scope", async () => {
  const file = join(tempFolder(), "hull.stl");
  const mesh = randomBytes(9 << 20);
  writeFileSync(file, mesh);
  const data = `<robot><link name="a"><visual><geometry><mesh filename="file://${file}"/></geometry></visual></link></robot>`;
  await ros.publish("/description", "std_msgs/String", { data }, KEPT);
  const model = watch("description", { encoding: "model.json.v1" });
  await model.becomes({ urdf: data, meshes: { files: [{ bytes: mesh.length }], missing: [] } });
  const payloads = [];
  for (const part of model.values()[0].meshes.parts) {
    const { frames } = listen(page, part);
    await eventually(() => payloads.push(frames[0].payload));
  }
  expect([payloads.length, inflateSync(Buffer.concat(payloads)).equals(mesh)]).toEqual([3, true]);

  writeFileSync(file, "solid");
  adapter.rx(rig.robot, "secret", "/description", { encoding: "model.json.v1", requiredScope: "cad" });
  const tap = new AbortController();
  rig.robot.tapChannel("secret", () => {}, tap.signal);
  await isOffered(rig, "secret:meshes1");
  tap.abort();
  listen(page, "secret:meshes1");
  await eventually(() =>
    expect(page.channels.status("secret:meshes1")).toMatchObject({
      state: "failed",
      reason: expect.stringContaining("cad"),
    }),
  );
});

test("a recording's patches, tf and markers are shown too, and a seek takes its markers away", async () => {
  const map = new ReplayedMap(rig.robot, testSignal());
  const decode = (data) => JSON.parse(Buffer.from(data).toString());
  const play = (outlet, message) => outlet.send(Buffer.from(JSON.stringify(message)));
  const header = { frame_id: "map", stamp: { sec: 0 } };
  const zero = { x: 0, y: 0, z: 0 };
  const origin = { position: zero, orientation: { ...zero, w: 1 } };
  const send = map.addLayer(
    "/m",
    "/m:costmap",
    { type: GRID, encoding: "costmap.zlib.v1", decode },
    { resendOnSubscribe: true },
  );
  const patches = map.outletFor("/m_updates", PATCH, (data) => ({
    ...decode(data),
    data: Int8Array.of(100),
  }));
  const markers = map.outletFor("/cones", "visualization_msgs/msg/Marker", decode);
  play(map.outletFor("/bag/tf", TF, decode), {
    transforms: [{ ...link("map", "odom", { ...zero, x: 2 }, origin.orientation), header }],
  });
  play({ send }, { ...grid("map", 2, origin), header });
  play(patches, { header, x: 1, y: 0, width: 1, height: 1 });
  const cone = {
    header,
    ns: "",
    id: 7,
    type: 1,
    action: 0,
    pose: origin,
    scale: zero,
    color: {},
    lifetime: { sec: 0 },
  };
  play(markers, { ...cone, points: [], colors: [] });
  const [cells, tree, cones] = ["/m:costmap", "/bag/tf:frames", "/cones:markers"].map((name) =>
    listen(page, name),
  );
  await eventually(() => expect(obstacles(cells.values().at(-1))).toEqual([[1, 0]]));
  await eventually(() => expect(tree.values().at(-1).frames[1].pose[0]).toBe(2));
  await eventually(() => expect(cones.values().at(-1).markers).toMatchObject([{ id: "/7" }]));
  markers.reset();
  await eventually(() => expect(cones.values().at(-1).markers).toEqual([]));
});
