import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { parse, stringify } from "yaml";
import { workerOf } from "../robots/conformance.ts";
import { tempFolder } from "../support/cleanup.ts";
import { runReins, startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { signal, startProcess } from "../support/process.ts";
import { driveStreams } from "../support/stream-driver.ts";
import { sourceRos } from "./ros.ts";

const TWIST = "/servo_node/delta_twist_cmds";
let arm;
let text;
let reins;
let driver;
const heard = (name) =>
  arm.lines.flatMap((line) => (line.startsWith(`{"name": "${name}"`) ? [JSON.parse(line).value] : []));
const last = (name) => heard(name).at(-1);

beforeAll(async () => {
  sourceRos(23);
  arm = startProcess(["python3", "-B", join(import.meta.dirname, "arm.py")]);
  await arm.until(() => expect(heard("ready")).toEqual([true]));
  const path = join(tempFolder(), "robot.yaml");
  expect(await runReins(["init", path])).toMatchObject({ code: 0 });
  text = readFileSync(path, "utf8");
  const file = parse(text);
  Object.assign(file.drive, { watchdog_ms: 1500, max_age_ms: 10_000 });
  const axes = [{ name: "elbow", max: 0.3 }];
  file.drive.streams.jog = { kind: "velocity", to: "ros2:/servo_node/delta_joint_cmds", axes };
  writeFileSync(path, stringify(file));
  reins = await startReins(["run", path, "--no-rtc"]);
  driver = await driveStreams(reins);
}, 180_000);

test("init finds each active controller with the URDF's ranges, and leaves the doubtful ones as comments", () => {
  const axis = (name, min, max, rate) => ({ name, min, max, rate });
  expect(parse(text).drive).toEqual({
    joint_states: "ros2:/joint_states",
    streams: {
      arm: {
        kind: "position",
        to: "ros2:/arm/joint_trajectory",
        group: "servo_node",
        axes: [axis("shoulder", -2, 2, 0.5), axis("elbow", -1, 1, 0.4)],
      },
      claw: {
        kind: "gripper",
        to: "ros2:/claw/gripper_cmd",
        closes_at: "max",
        axes: [axis("knuckle", 0, 0.8, 0.5)],
      },
      hand: {
        kind: "gripper",
        to: "ros2:/hand/gripper_cmd",
        closes_at: "min",
        max_effort: 20,
        axes: [axis("finger", 0, 0.04, 0.05)],
      },
      head: {
        kind: "head",
        to: "ros2:/head/commands",
        axes: [axis("pan", -6.28, 6.28, 0.5), axis("tilt", -0.5, 0.5, 0.5)],
      },
      rail: { kind: "velocity", to: "ros2:/rail/commands", axes: [{ name: "rail", max: 0.05 }] },
      servo_node: { kind: "twist", to: `ros2:${TWIST}`, group: "servo_node", frame: "plinth" },
    },
  });
  expect(text).toMatch(/# This controller is not active.\n +# spare:/);
  expect(text).toMatch(/# It takes neither positions nor velocities.*\n +# torque:/);
});

test("positions start from the joint states, in each controller's own type, and a stop holds them", async () => {
  const { hold, drive } = driver;
  const trajectory = "/arm/joint_trajectory";
  await hold("arm", [0.26, -0.51], () => expect(last(trajectory).points[0].positions).toEqual([0.26, -0.51]));
  expect(heard(trajectory)[0]).toMatchObject({
    header: { stamp: { sec: 0, nanosec: 0 } },
    joint_names: ["shoulder", "elbow"],
    points: [{ time_from_start: { sec: 0, nanosec: 100_000_000 } }],
  });
  await hold("head", [0.01, 0.11], () => expect(last("/head/commands").data).toEqual([0.01, 0.11]));
  await hold("hand", [0], () =>
    expect(last("/hand/gripper_cmd").command).toEqual({ position: 0, max_effort: 20 }),
  );
  await hold("claw", [0.3], () =>
    expect(last("/claw/gripper_cmd").command).toMatchObject({
      name: ["knuckle"],
      position: [0.3],
      effort: [],
    }),
  );
  await hold("rail", [1], () => expect(last("/rail/commands").data).toEqual([0.05]));
  await drive.stop();
  await eventually(() => expect(last("/rail/commands").data).toEqual([0]));
  expect(last(trajectory).points[0].positions).toEqual([0.26, -0.51]);
  expect(last("/hand/gripper_cmd").command.position).toBe(0);
});

test("Servo is switched to each kind of command, which is stamped", async () => {
  const { hold, drive } = driver;
  const jog = "/servo_node/delta_joint_cmds";
  await hold("jog", [1], () => {
    expect([last("switch"), last(jog)]).toMatchObject([0, { joint_names: ["elbow"], velocities: [0.3] }]);
  });
  drive.stream("jog", undefined);
  const twist = { linear: { x: 0.01, y: 0.02, z: 0.03 }, angular: { x: 0.1, y: 0.2, z: 0.3 } };
  await hold("servo_node", [0.01, 0.02, 0.03, 0.1, 0.2, 0.3], () => {
    expect([last("switch"), last(TWIST)]).toMatchObject([1, { header: { frame_id: "plinth" }, twist }]);
  });
  expect(last(TWIST).header.stamp.sec / (Date.now() / 1000)).toBeCloseTo(1);
  expect(last(jog).velocities).toEqual([0]);
});

test("the explorer cannot cancel a grip", async () => {
  const call = () => driver.robot.inspect.callService("/hand/gripper_cmd/_action/cancel_goal");
  await expect(call()).rejects.toThrow("no service");
});

test("a velocity is zeroed by the helper that replaces a dead one, and by the helper when all else is frozen", async () => {
  const moves = () => driver.hold("rail", [1], () => expect(last("/rail/commands").data).toEqual([0.05]));
  const stops = () => eventually(() => expect(last("/rail/commands").data).toEqual([0]), 30_000);
  await moves();
  signal(reins.descendants().find(({ command }) => command.includes("streams.py")).pid, "SIGKILL");
  await stops();
  await moves();
  const frozen = [reins.pid, workerOf(reins)];
  for (const pid of frozen) signal(pid, "SIGSTOP");
  await stops().finally(() => frozen.map((pid) => signal(pid, "SIGCONT")));
}, 120_000);
