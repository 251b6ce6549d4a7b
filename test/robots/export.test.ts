import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { exportBag } from "../../robot/export/export.ts";
import { cdr, rx } from "../../robot/index.ts";
import { Segment } from "../../robot/record/segment.ts";
import { startRecording } from "../incidents/rig.ts";
import { tempFolder, testSignal } from "../support/cleanup.ts";
import { runReins } from "../support/command.ts";
import { PATIENT } from "../support/driver.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { flag } from "../video/pictures.ts";
import { runPython } from "./python.ts";
import { watchReplay } from "./recordings.ts";

const log = { warn() {}, info() {}, error() {} };
let box;

beforeAll(async () => {
  box = tempFolder();
  const channels = {
    odom: rx(),
    global_costmap: rx(),
    "2d-scan": rx("scan.f32.v1"),
    level: rx(cdr("std_msgs/msg/Float32", "float32 data")),
    busy: rx(),
  };
  const rig = await startRig({ channels, cameras: { front: {} }, drive: { ...PATIENT, write() {} } });
  const { robot } = rig;
  const recorder = await startRecording(robot, {
    folder: box,
    channels: [...Object.keys(channels), "front"],
  });
  const grids = [];
  robot.tapChannel("global_costmap", (frame) => grids.push(frame), testSignal());
  robot.channels.odom.send({ x: 1.5, y: -2, yaw: Math.PI });
  robot.channels.global_costmap.send({
    w: 2,
    h: 1,
    res: 0.5,
    origin: [1, 2, 0],
    cells: Uint8Array.of(100, 255),
  });
  robot.channels["2d-scan"].send({
    angleMin: -1,
    angleIncrement: 1,
    rangeMin: 0,
    rangeMax: 9,
    ranges: [1, 2, 3],
  });
  robot.channels.level.send(Buffer.from("000100000000c03f", "hex"));
  // It cannot be encoded, so it is left out.
  robot.channels.odom.send(undefined);
  robot.channels.busy.send({ says: "Grüße" });
  const teleop = rig.client(TeleopService, rig.keys.driver);
  await teleop.move({ twist: { vx: 0.25 }, duration: { nanos: 1e8 } });
  robot.channels.odom.send({ x: 2, y: -2, yaw: 0 });
  await teleop.emergencyStop({});
  await eventually(() => {
    robot.cameras.front.send(flag());
    expect([grids.length, recorder.frames.length]).not.toContain(0);
  });
  await recorder.close();
});

test("the black box's JSON fits schemas that name every field, and counts what a channel left out", async () => {
  const path = join(box, "rover-000001.mcap");
  const topics = ["audience", "cancel", "lease", "output", "skipped", "state"].map(
    (name) => `/reins/${name}`,
  );
  expect(await runPython("check_schemas.py", path)).toEqual(expect.arrayContaining([...topics, "odom"]));
  expect(await runPython("read_mcap.py", path)).toContainEqual([
    "/reins/skipped",
    "json",
    { channel: "odom", messages: 1 },
  ]);
});

test("an export is a ROS 2 bag of standard types, with ROS's names", async () => {
  const bag = join(tempFolder(), "bag");
  const { code, stdout } = await runReins(["export", box, "-o", bag]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("/odom: 2 of geometry_msgs/msg/PoseStamped")]);
  const { messages, latched } = await runPython("read_bag.py", bag);
  const first = Object.fromEntries(messages.toReversed().map(([topic, , value]) => [topic, value]));
  expect(first).toMatchObject({
    "/odom": { pose: { position: { x: 1.5, y: -2 }, orientation: { z: 1 } } },
    "/global_costmap": { info: { resolution: 0.5, origin: { position: { x: 1 } } }, data: [100, -1] },
    "/_2d_scan": { angle_max: 1, ranges: [1, 2, 3] },
    "/level": { data: 1.5 },
    "/busy": { data: '{"says":"Grüße"}' },
    "/reins/output/twist": { twist: { linear: { x: 0.25 } } },
  });
  expect(first["/front/compressed"].data.slice(0, 2)).toEqual([0xff, 0xd8]);
  expect(latched).toEqual(["/global_costmap"]);
  await expect(exportBag([box], bag, { log })).rejects.toThrow("exists already");
});

test("a black box as version 0.1.0 wrote it, with no fields in its schemas, replays and exports", async () => {
  const folder = tempFolder();
  const schema = { name: "reins.output", encoding: "jsonschema", data: Buffer.from('{"type":"object"}') };
  const value = { twist: { vx: 0.5, vy: 0, wz: 0 }, cause: "command" };
  for (const number of [1, 2]) {
    const segment = await Segment.create(join(folder, `rover-00000${number}.mcap`));
    const topic = { name: "/reins/output", messageEncoding: "json", schema };
    await segment.append([{ topic, timeNs: BigInt(number), data: Buffer.from(JSON.stringify(value)) }]);
    await segment.close();
  }
  expect(await (await watchReplay(folder, ["/reins/output"])).play(2)).toEqual([[value, value]]);
  const topics = await exportBag([folder], join(tempFolder(), "bag"), { log });
  expect(topics.get("/reins/output/twist").count).toBe(2);
});
