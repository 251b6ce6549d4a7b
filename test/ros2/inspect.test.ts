import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@connectrpc/connect";
import { beforeAll, expect, test } from "@jest/globals";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { connect, GraphKind, HealthLevel, signIn as signInToHub } from "../../web/sdk/index.ts";
import { signIn, startBrowser } from "../support/browser.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { runReins, startReins } from "../support/command.ts";
import { openDrive } from "../support/driver.ts";
import { eventually } from "../support/eventually.ts";
import { signal as signalProcess } from "../support/process.ts";
import { startLab } from "./lab.ts";
import { bytes, sourceRos } from "./ros.ts";
import { startRover } from "./rover.ts";

const FLOOD_LINES = 3000;
const status = (name, level, message) => ({
  status: [{ name, level: bytes([level]), message, values: [{ key: "Port", value: "/dev/ttyUSB0" }] }],
});

let ros, reins, robot, page;
const show = async (title) => {
  await page.getByRole("tab", { name: title }).click();
};

beforeAll(async () => {
  sourceRos(21);
  let browser;
  [ros, browser] = await Promise.all([startRover(), startBrowser()]);
  await Promise.all([
    ros.publish("/diagnostics", "diagnostic_msgs/DiagnosticArray", status("Lidar", 2, "No scan"), { hz: 1 }),
    ros.publish("/diagnostics", "diagnostic_msgs/DiagnosticArray", status("Joystick", 0, "Fine"), { hz: 10 }),
    ros.publish("/rover/battery_state", "sensor_msgs/BatteryState", { percentage: 0.12 }, { hz: 2 }),
    ros.publish("/rover/range", "sensor_msgs/Range", { range: 1.25 }, { hz: 10, bestEffort: true }),
    ros.serve("/rover/lights", "std_srvs/srv/SetBool", { success: true, message: "lit" }),
  ]);
  const path = join(tempFolder(), "robot.yaml");
  const init = await runReins(["init", path]);
  expect(init).toMatchObject({ code: 0 });
  const extra = 'channels:\n  absent: { from: "ros2:/rover/absent" }\n';
  const file = readFileSync(path, "utf8")
    .replace("channels:\n", extra)
    .replace("# lock:", "lock:")
    // Limits that a loaded machine does not trip.
    .replace(/^drive:\n/m, "$&  watchdog_ms: 3000\n  max_age_ms: 10000\n  full_speed_delay_ms: 60000\n")
    .replace(/^cameras:\n.*\n/m, '$&  rear: { from: "ros2:/rover/rear" }\n');
  writeFileSync(path, file);
  reins = await startReins(["run", path, "--no-rtc"]);
  await startLab({ idleTopics: 20, floodLines: FLOOD_LINES });
  robot = await connect({ url: reins.url, pin: reins.pin, name: "Program" });
  defer(() => robot.close());
  page = await browser.open(reins.url, { viewport: { width: 1366, height: 768 } });
  await signIn(page, reins.pin, "Engineer");
}, 120_000);

test("one source's OK does not hide another's error, and a battery at 12% is a warning, in the bar and in the list of robots", async () => {
  const health = {
    worst: { level: HealthLevel.ERROR, name: "Lidar", message: "No scan" },
    battery: { percent: 12, level: HealthLevel.WARNING },
  };
  const hub = await signInToHub({ url: reins.url, pin: reins.pin });
  await eventually(async () => expect(await hub.robots()).toMatchObject([{ health }]));
  await page.getByRole("button", { name: "Diagnostics: Error, Lidar, No scan. Battery: 12%, low" }).click();
  const drawer = page.getByRole("complementary", { name: "Diagnostics" });
  await drawer.getByText("Joystick").waitFor();
  await drawer.getByRole("button", { name: /Lidar/ }).click();
  await drawer.getByText("/dev/ttyUSB0").waitFor();
  await drawer.getByRole("button", { name: "Close" }).click();
});

test("a channel and a camera say why they have nothing", async () => {
  defer(robot.channels.subscribe("absent", () => {}));
  await eventually(() =>
    expect(robot.channels.status("absent").reason).toBe("nothing publishes /rover/absent"),
  );
  // The page watches it as a thumbnail.
  await eventually(() =>
    expect(robot.manifest.get().media.cameras.at(-1)).toMatchObject({
      name: "rear",
      problem: "nothing publishes /rover/rear",
    }),
  );
  await ros.publish("/rover/absent", "std_msgs/String", { data: "here" }, { hz: 10 });
  await eventually(() =>
    expect(robot.channels.status("absent")).toMatchObject({ state: "live", reason: undefined }),
  );
});

test("the map says which transform it lacks", async () => {
  const transforms = [{ header: { frame_id: "map" }, child_frame_id: "elsewhere" }];
  await ros.publish("/tf", "tf2_msgs/TFMessage", { transforms }, { hz: 10 });
  await page.getByText('odom: tf has no transform from "odom" to "map" yet').waitFor();
  await ros.change("/tf", "", { transforms: [{ ...transforms[0], child_frame_id: "odom" }] });
  await page.getByText("tf has no transform").waitFor({ state: "detached" });
});

test("the graph has the robot's own names, with none of Reins's nodes and no hidden service", async () => {
  const names = async (wanted) =>
    (await robot.inspect.graph()).filter(({ kind }) => kind === wanted).map(({ name }) => name);
  await eventually(async () => expect(await names(GraphKind.NODE)).toEqual(["/puppet", "/rover/lab"]));
  await eventually(async () =>
    expect(await names(GraphKind.SERVICE)).toEqual(["/rover/flood", "/rover/lights"]),
  );
  expect(await names(GraphKind.ACTION)).toEqual(["/rover/navigate_to_pose"]);
  expect(
    await robot.inspect.describe({ kind: GraphKind.ACTION, name: "/rover/navigate_to_pose" }),
  ).toMatchObject({
    fields: expect.arrayContaining([expect.objectContaining({ name: "station" })]),
    refusal: "",
  });
});

test("any topic opens as a message, a plot or a picture", async () => {
  await show("Explorer");
  const open = async (name) => {
    await page.getByLabel("Search the graph").fill(name);
    await page.getByRole("button", { name }).first().click();
  };
  const back = () => page.getByRole("button", { name: "Back to the list" }).click();
  await page.getByLabel("Search the graph").waitFor();
  await open("/rover/range");
  await page.getByText("range: 1.25").waitFor();
  await page.getByRole("region", { name: "/rover/range" }).getByRole("button", { name: "Plot" }).click();
  await page.getByLabel("Field").selectOption("range");
  await page.locator(".explorer canvas").waitFor();
  await back();
  await open("/rover/camera/image_raw");
  await page.waitForFunction(() => document.querySelector(".explorer img")?.naturalWidth === 64);
  await back();
  expect(robot.manifest.get().channels.filter(({ name }) => name.includes("range#"))).toEqual([]);
});

test("a service is called from its form and a parameter is edited, only with control, and both are audited", async () => {
  const open = async (kind, name) => {
    await page.getByLabel("Search the graph").fill(name);
    await page.getByRole("button", { name: new RegExp(`^${kind}`) }).click();
    await page.getByRole("button", { name }).first().click();
  };
  await open("Services", "/rover/lights");
  await page.getByText("take control first").waitFor();
  await expect(robot.inspect.callService("/rover/lights")).rejects.toThrow("take control first");
  await page.getByRole("button", { name: "Take control" }).click();
  await page.getByLabel("data", { exact: true }).selectOption("true");
  await page.getByRole("button", { name: "Call", exact: true }).click();
  await page.getByText('message: "lit"').waitFor();
  expect(ros.heard("/rover/lights")).toEqual([{ data: true }]);
  await page.getByRole("button", { name: "Back to the list" }).click();

  await open("Nodes", "/rover/lab");
  const field = page.getByLabel("max_speed", { exact: true });
  await field.fill("3");
  await field.press("Enter");
  await page.getByText("/rover/lab refused the value").waitFor();
  await field.fill("1");
  await field.press("Enter");
  await page.getByText("The node took the change.").waitFor();
  await page.getByRole("button", { name: "Give up control" }).click();

  const fixed = expect.stringContaining("/rover/e_stop");
  expect(await robot.inspect.parameters("/rover/lab")).toEqual(
    expect.arrayContaining(
      [
        { name: "max_speed", type: "float64", valueJson: "1", readOnly: "" },
        { name: "serial", valueJson: '{"$bigint":"1152921504606846977"}' },
        { name: "frames", type: "string[]", valueJson: '["map","base"]' },
        { name: "model", readOnly: "its node has made it read-only" },
        { name: "unset", valueJson: "" },
        { name: "locks.stop.priority", readOnly: fixed },
      ].map((each) => expect.objectContaining(each)),
    ),
  );
  const audit = () => readFileSync(join(reins.state, "robots", reins.robot, "audit", "robot.jsonl"), "utf8");
  await eventually(() => {
    expect(audit()).toContain('"event":"change","name":"Engineer","service":"/rover/lights"');
    expect(audit()).toContain('"parameter":"max_speed","value":"1","previous":"0.5"');
  });
});

test("the log has what was written before it was opened, loses nothing at a thousand lines a second, and filters", async () => {
  await show("Log");
  await page.getByText("The lidar <b>does not</b> answer").waitFor();
  await eventually(() => robot.drive.take({ blind: true }));
  // The last test refused this session a call, so it must be silent for 2 s. Asking again would break the silence.
  await sleep(2100);
  await expect(robot.inspect.callService("/rover/navigate_to_pose/_action/send_goal")).rejects.toThrow(
    "no service",
  );
  await robot.inspect.callService("/rover/flood");
  await page.getByText(`line ${FLOOD_LINES - 1}`).waitFor();
  await page
    .getByRole("list", { name: "Log lines" })
    .hover({ position: { x: 100, y: 22 * FLOOD_LINES - 22 } });
  await page.mouse.wheel(0, -2200);
  await page.getByText(`line ${FLOOD_LINES - 101}`).waitFor();
  await page.getByRole("button", { name: "Newest" }).click();
  await page.getByText(`line ${FLOOD_LINES - 1}`).waitFor();
  await page.getByLabel("Text", { exact: true }).fill("LINE ");
  await page.getByText(new RegExp(`^${FLOOD_LINES} of \\d+ lines`)).waitFor();
  await page.getByLabel("Text", { exact: true }).fill("");
  await page.getByLabel("Least level").selectOption("Error and up");
  await page.getByLabel("Node", { exact: true }).selectOption("rover.lab");
  const lines = page.getByRole("list", { name: "Log lines" }).getByRole("listitem");
  await eventually(async () =>
    expect(await lines.allTextContents()).toEqual([expect.stringContaining("The lidar")]),
  );
  expect(page.errors).toEqual([]);
});

test("the log also has a node that is best effort, as on a microcontroller, and no line twice after its helper restarts", async () => {
  signalProcess(reins.descendants().find(({ command }) => command.includes("inspector.py")).pid, "SIGKILL");
  await ros.publish(
    "/rosout",
    "rcl_interfaces/Log",
    { level: 40, name: "micro", msg: "Overheating" },
    { hz: 5, bestEffort: true },
  );
  await page.getByLabel("Node", { exact: true }).selectOption("micro");
  await page.getByText("Overheating").nth(5).waitFor();
  await page.getByLabel("Least level").selectOption("All levels");
  await page.getByLabel("Node", { exact: true }).selectOption("rover.lab");
  await page
    .locator(".log footer")
    .filter({ hasText: new RegExp(`^${FLOOD_LINES + 1} of `) })
    .waitFor();
});

test("someone who opens the drive topic does not pass for a base that has restarted, which would stop the robot", async () => {
  robot.drive.release();
  await eventually(() => expect(robot.drive.state.get().driver).toBeUndefined());
  const { url, token } = await signInToHub({ url: reins.url, pin: reins.pin });
  const signal = testSignal();
  openDrive(createClient(TeleopService, hubTransport({ url, token }))).hold({ vx: 0.125 });
  await ros.hears("/rover/cmd_vel", { twist: { linear: { x: 0.125 } } });
  const before = ros.heard("/rover/cmd_vel").length;
  const speeds = [];
  robot.inspect
    .openTopic("/rover/cmd_vel", { signal })
    .subscribe((channel) =>
      robot.channels.subscribe(channel, ({ value }) => speeds.push(value.twist.linear.x), { signal }),
    );
  await eventually(() => expect(speeds.slice(0, 5)).toEqual(Array(5).fill(0.125)));
  const sent = ros.heard("/rover/cmd_vel").slice(before);
  expect(new Set(sent.map(({ twist }) => twist.linear.x))).toEqual(new Set([0.125]));
});
