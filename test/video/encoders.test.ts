/** Which encoder makes a track, and how it fares on a link that narrows. */
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { monotonicMs } from "../../robot/index.ts";
import { startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { createNetwork } from "../support/network.ts";
import { output, signal, startProcess } from "../support/process.ts";
import { startTestHub } from "../support/rig.ts";
import { LIVE, openViewer } from "./viewer.ts";

const SLOWER = "is encoded by LiveKit's client";
let network;
let hub;
let browser;
let hosts = 0;

beforeAll(async () => {
  network = await createNetwork();
  const keys = { rover: { role: "robot" }, viewer: { role: "viewer" } };
  [hub, browser] = await Promise.all([startTestHub({ rtc: true, host: "0.0.0.0", keys }), startBrowser()]);
});

/** A robot on a host of its own, whose camera fills its bitrate, and a page that shows it. */
async function watch(before = []) {
  const host = await network.addHost(`robot${++hosts}`);
  const url = `http://${network.self.address}:${new URL(hub.url).port}`;
  const robot = startProcess(
    [...before, process.execPath, join(import.meta.dirname, "noisy-robot.ts"), url, tempFolder()],
    {
      host,
      env: { REINS_KEY: hub.keys.rover, REINS_LOG: "info" },
    },
  );
  await robot.until(() => robot.lines[0].length);
  const page = await openViewer(browser, hub.url, { key: hub.keys.viewer });
  const view = await page.show();
  await view.reaches(LIVE);
  const encoders = () => robot.descendants().filter(({ command }) => command.includes("libx264"));
  return { host, robot, page, view, encoders };
}

test("a link that narrows makes x264's picture smaller, and it grows back when the link widens", async () => {
  const { host, robot, view } = await watch();
  await view.reaches({ ...LIVE, width: 320 });
  const tc = (words) => output([...host.prefix, "tc", "qdisc", ...words.split(" ")]);
  await tc("add dev eth0 root tbf rate 300kbit burst 3000 limit 40000");
  await eventually(async () => {
    const state = await view.state();
    expect(state).toMatchObject(LIVE);
    expect(state.width).toBeLessThan(300);
  });
  await tc("del dev eth0 root");
  await eventually(async () => expect(await view.state()).toMatchObject({ ...LIVE, width: 320 }), 60_000);
  expect(robot.log).not.toContain(SLOWER);
}, 120_000);

test("without ffmpeg LiveKit's client encodes, and the log says why", async () => {
  const { robot, encoders } = await watch(["env", `PATH=${tempFolder()}`]);
  expect(robot.log).toMatch(new RegExp(`${SLOWER}.*ffmpeg is not on PATH`));
  expect(encoders()).toEqual([]);
});

test("the picture comes back when its encoder is killed", async () => {
  const { robot, page, view, encoders } = await watch();
  await robot.until(() => {
    for (const { pid } of encoders()) signal(pid, "SIGKILL");
    expect(robot.log).toContain(SLOWER);
  });
  const killedMs = monotonicMs();
  await eventually(async () => expect((await page.shown()).captureMs).toBeGreaterThan(killedMs));
  await view.reaches(LIVE);
});
