import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { Code, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { expect, test } from "@jest/globals";
import { BridgeService } from "../../protocol/gen/reins/v1/bridge_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { LcmBus, lcmGroup } from "../../robot/adapters/lcm/bus.ts";
import { Catalogue } from "../../robot/adapters/lcm/catalogue.ts";
import { encodeLcm } from "../../robot/adapters/lcm/encode.ts";
import { every } from "../../util/async/lifetime.ts";
import { createLog } from "../../util/log.ts";
import { openPage } from "../channels/pages.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { openDrive, PATIENT } from "../support/driver.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { signedIn } from "./conformance.ts";
import { ownGroup } from "./lcm.ts";
import { fixture } from "./python.ts";

/** A beam every 5°, and something 25 cm along the first. */
const RANGES = [0.25, ...Array(71).fill(5)];
const SCAN = { angleMin: 0, angleIncrement: Math.PI / 36, rangeMin: 0.05, rangeMax: 10, ranges: RANGES };

test("a driver learns the footprint and what blocks the robot, and creeping through it is audited", async () => {
  const drive = { ...PATIENT, footprint: 0.2, obstacles: { timeoutMs: 5000 }, write() {} };
  const rig = await startRig({ drive });
  every(50, testSignal(), () => void rig.robot.drive.obstacles(SCAN));
  const page = await openPage(rig, "viewer");
  expect(page.manifest.get().drive).toMatchObject({
    footprint: { radius: 0.2, corners: [{ x: 0, y: 0 }] },
    obstacles: { margin: 0.05, crawl: 0.1 },
    braking: 1,
    maxReverse: 0.4,
  });

  const driver = openDrive(rig.client(TeleopService, rig.keys.driver));
  driver.hold({ vx: 0.5 });
  const limit = { assist: "obstacle", scale: 0, obstacle: { x: 0.25, y: 0 } };
  await eventually(() => expect(driver.heard.beacon).toMatchObject({ limit, output: { vx: 0 } }));
  driver.hold(undefined);
  await eventually(() => {
    driver.send("command", driver.command({ case: "twist", value: { vx: 0.5 } }, { creep: true }));
    expect(driver.heard.beacon).toMatchObject({ limit: { assist: "creep" }, output: { vx: 0.1 } });
  });
  const audit = join(rig.robotState, "robots", "rover", "audit", "robot.jsonl");
  await eventually(() => expect(readFileSync(audit, "utf8")).toMatch(/"creep".*"name":"driver"/));
});

const TYPES = `
  package std_msgs; struct Time { int32_t sec; int32_t nsec; } struct Header { Time stamp; string frame_id; }
  package sensor_msgs;
  struct LaserScan {
    int32_t ranges_length; std_msgs.Header header;
    float angle_min; float angle_increment; float range_min; float range_max; float ranges[ranges_length];
  }`;

test("a robot file's guard takes a scan from LCM and a cloud from the socket, placed by its mount", async () => {
  const [folder, url] = [tempFolder(), ownGroup()];
  const schemas = [join(folder, "types.lcm"), fixture("lcmtypes")];
  writeFileSync(schemas[0], TYPES);
  const obstacles = { from: "lcm:SCAN", timeout_ms: 5000, mount: { z: 0.3, yaw: Math.PI / 2 } };
  const drive = { to: "lcm:WHEELS", type: "rover.wheels_t", footprint: 0.2, obstacles };
  writeFileSync(
    join(folder, "robot.yaml"),
    JSON.stringify({ id: "rover", drive, lcm: { url, schemas, twist: { vx: "forward", wz: "turn" } } }),
  );
  const reins = await signedIn(await startReins(["run", join(folder, "robot.yaml"), "--no-rtc"]));
  const move = async (twist) =>
    (await reins.client(TeleopService).move({ twist, duration: { nanos: 5e7 } })).cause.code;

  const bus = new LcmBus(lcmGroup(url), createLog("test"));
  defer(() => bus.close());
  const scan = { angle_increment: SCAN.angleIncrement, range_max: 10, ranges_length: 72, ranges: RANGES };
  const data = encodeLcm(new Catalogue(schemas).schema("sensor_msgs.LaserScan"), scan);
  await eventually(async () => {
    await bus.publish({ channel: "SCAN", data });
    expect([await move({ vy: 0.3 }), await move({ vy: -0.3 })]).toEqual(["obstacle", "move_done"]);
  });

  const nodeOptions = {
    createConnection: () => connect(join(reins.state, "robots", "rover", "bridge.sock")),
  };
  const program = createClient(
    BridgeService,
    createGrpcTransport({ baseUrl: "http://localhost", nodeOptions }),
  );
  const give = (value) =>
    program.giveLocalInput({ input: { case: "obstacles", value: { reading: { case: "points", value } } } });
  await give(new Uint8Array(Float32Array.of(0, -0.25, 0).buffer));
  await eventually(async () => expect(await move({ vx: 0.3 })).toBe("obstacle"));
  await expect(give(new Uint8Array(5))).rejects.toMatchObject({
    code: Code.InvalidArgument,
    rawMessage: "points take 12 bytes each, and 5 were given",
  });
});
