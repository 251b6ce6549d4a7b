import { beforeAll, expect, test } from "@jest/globals";
import { openRos2Motors } from "../../robot/adapters/ros2/motors.ts";
import { defer, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, signal } from "../support/process.ts";
import { keptLog, sourceRos, startNode } from "./ros.ts";

const [TWIST, STAMPED] = ["geometry_msgs/Twist", "geometry_msgs/TwistStamped"];
const FORWARD = { vx: 0.5, vy: -0.25, wz: 1 };
const ZERO = { vx: 0, vy: 0, wz: 0 };
const MOVING = { linear: { x: 0.5, y: -0.25, z: 0 }, angular: { x: 0, y: 0, z: 1 } };
const STILL = { linear: { x: 0, y: 0, z: 0 }, angular: { x: 0, y: 0, z: 0 } };
/** No test that is not about the helper's watchdog meets it. */
const NEVER_MS = 600_000;

let ros;
beforeAll(() => {
  sourceRos(11);
  ros = startNode();
});

async function open(topic, watchdogMs = NEVER_MS, options = {}) {
  const [warnings, absences] = [[], []];
  const context = {
    log: keptLog(),
    signal: testSignal(),
    watchdogMs,
    warn: (text, away) => warnings.push(text) && away && absences.push(text),
  };
  const motors = await openRos2Motors(topic, context, options);
  defer(() => motors.close());
  const warns = (pattern) => eventually(() => expect(warnings.at(-1) ?? "").toMatch(pattern));
  // Like the safety core, it sends no motion while the base is away.
  const drives = async (name = topic, expected = MOVING) => {
    await warns(/^$/);
    await eventually(() => {
      motors.write(FORWARD, "command");
      expect(ros.heard(name).at(-1)).toMatchObject(expected);
    });
  };
  const helper = () =>
    descendants(process.pid).find(({ command }) => command.includes(`drive.py ${topic} `)).pid;
  return { motors, absences, warns, drives, helper };
}

test("it says that nobody listens, then sends the type that a late base wants, stamped with simulated time", async () => {
  const { warns, drives } = await open("cmd_vel", NEVER_MS, { namespace: "/late/" });
  await warns(/Nobody listens to \/late\/cmd_vel/);
  await ros.subscribe("/late/cmd_vel", STAMPED);
  await warns(/^$/);
  await drives("/late/cmd_vel", { twist: MOVING });
  expect(ros.heard("/late/cmd_vel").at(-1).header.stamp.sec / (Date.now() / 1000)).toBeCloseTo(1);

  await ros.publish("/clock", "rosgraph_msgs/Clock", { clock: { sec: 42, nanosec: 7 } }, { hz: 20 });
  await drives("/late/cmd_vel", { header: { stamp: { sec: 42, nanosec: 7 } } });
});

test("it says why a topic that only Nav2's behavior server reads moves nothing", async () => {
  await startNode("behavior_server").subscribe("/cmd_vel_teleop", TWIST);
  const { warns } = await open("/cmd_vel_teleop");
  await warns(/Only Nav2's AssistedTeleop reads/);
  await ros.subscribe("/cmd_vel_teleop", TWIST);
  await warns(/^$/);
});

test("the helper sends one zero by itself when its input goes silent, while simulated time stands still", async () => {
  await ros.publish("/clock", "rosgraph_msgs/Clock", { clock: { sec: 42, nanosec: 7 } }, { hz: 20 });
  await ros.subscribe("/silent", TWIST);
  const { motors, drives } = await open("/silent", 100);
  await drives();
  await ros.hears("/silent", STILL);
  await motors.close();
  await ros.clear();
  expect(ros.heard("/silent").slice(-2)).toEqual([MOVING, STILL]);
});

test("a base that is best effort gets the zero three times when the helper's input closes, even if it is busy then", async () => {
  await ros.subscribe("/lossy", TWIST, { bestEffort: true });
  const { motors, drives } = await open("/lossy");
  await drives();
  signal(ros.pid, "SIGSTOP");
  setTimeout(() => signal(ros.pid, "SIGCONT"), 200);
  await motors.close();
  await eventually(() => expect(ros.heard("/lossy").slice(-4)).toEqual([MOVING, STILL, STILL, STILL]));
});

test("an idle base is sent nothing unasked, and a stop's zero", async () => {
  await ros.subscribe("/idle", TWIST);
  const { motors, warns } = await open("/idle");
  await warns(/^$/);
  motors.write(ZERO, "stop");
  await ros.hears("/idle", STILL);
  await motors.close();
  await ros.clear();
  expect(ros.heard("/idle")).toEqual([STILL]);
});

test("a helper that is killed or frozen while the base moves is replaced by one that sends the zero", async () => {
  await ros.subscribe("/faulty", TWIST);
  const { drives, helper } = await open("/faulty");
  for (const name of ["SIGKILL", "SIGSTOP", "SIGTERM"]) {
    await drives();
    signal(helper(), name);
    await ros.hears("/faulty", STILL);
  }
});

test("a base that joins during motion counts as having been away, and gets zeros until the bridge has sent one", async () => {
  await ros.subscribe("/rejoin", TWIST);
  const { motors, drives, absences } = await open("/rejoin");
  await drives();
  await ros.subscribe("/rejoin", TWIST);
  await drives("/rejoin", STILL);
  await eventually(() => expect(absences.at(-1)).toContain("has joined"));
  motors.write(ZERO, "base_away");
  await drives();
});

test("a base of another type is named", async () => {
  await ros.subscribe("/odd", "geometry_msgs/Vector3");
  await (await open("/odd")).warns(/wants geometry_msgs\/msg\/Vector3/);
});

test("without ROS, or with a name that ROS would refuse, opening fails and says what to do", async () => {
  await expect(open("/a", 300, { python: "no-such-python" })).rejects.toThrow(
    /cannot run no-such-python.*Source your ROS/,
  );
  await expect(open("/2d/cmd_vel")).rejects.toThrow(/"\/2d\/cmd_vel" is no ROS name/);
});
