/** How a track fares on links that narrow, and when its encoder is missing or dies. */
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { monotonicMs } from "../../robot/index.ts";
import { startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { createNetwork } from "../support/network.ts";
import { isCodec, output, signal, startProcess } from "../support/process.ts";
import { startTestHub } from "../support/rig.ts";
import { LIVE, openViewer } from "./viewer.ts";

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
async function watch({ before = [], expected = LIVE, clip = "", prepare = async (_host) => {} } = {}) {
  const host = await network.addHost(`robot${++hosts}`);
  await prepare(host);
  const url = `http://${network.self.address}:${new URL(hub.url).port}`;
  const robot = startProcess(
    [...before, process.execPath, join(import.meta.dirname, "noisy-robot.ts"), url, tempFolder(), clip],
    {
      host,
      env: { REINS_KEY: hub.keys.rover, REINS_LOG: "info" },
    },
  );
  await robot.until(() => robot.lines[0].length);
  const page = await openViewer(browser, hub.url, { key: hub.keys.viewer });
  const view = await page.show();
  await view.reaches(expected);
  const encoders = () => robot.descendants().filter(isCodec);
  return { host, robot, page, view, encoders };
}

async function noisyClip() {
  const path = join(tempFolder(), "noise.mp4");
  const options =
    "-f lavfi -i color=gray:60x46:r=20,noise=c0s=60:c0f=t,scale=480:360:flags=neighbor -t 2 -c:v libx264 -preset ultrafast -g 10 -b:v 600k";
  await output(["ffmpeg", ...options.split(" "), path]);
  return path;
}

test.each([
  ["an encoded", async () => ""],
  ["a passed-through", noisyClip],
])(
  "a link that narrows makes %s picture smaller, and it grows back when the link widens",
  async (_title, makeClip) => {
    const { host, view } = await watch({ clip: await makeClip() });
    await view.reaches({ ...LIVE, width: 480 });
    const tc = (words) => output([...host.prefix, "tc", "qdisc", ...words.split(" ")]);
    await tc("add dev eth0 root tbf rate 200kbit burst 3000 limit 40000");
    await eventually(async () => {
      const state = await view.state();
      expect(state).toMatchObject({ ...LIVE, narrow: "robot" });
      expect(state.width).toBeLessThan(480);
    });
    await tc("del dev eth0 root");
    await eventually(async () => expect(await view.state()).toMatchObject({ ...LIVE, width: 480 }), 60_000);
  },
  120_000,
);

test("without ffmpeg the page gets JPEG, and is told what to install", async () => {
  const expected = { via: "jpeg", stale: false, reason: expect.stringContaining("ffmpeg is not on PATH") };
  const { robot } = await watch({ before: ["env", `PATH=${tempFolder()}`], expected });
  expect(robot.log).toContain("apt install ffmpeg");
});

test("an encoder that is killed is replaced by one like it", async () => {
  const { page, view, encoders } = await watch();
  const [{ pid }] = encoders();
  signal(pid, "SIGKILL");
  const killedMs = monotonicMs();
  await eventually(async () => expect((await page.shown()).captureMs).toBeGreaterThan(killedMs + 100));
  await view.reaches({ ...LIVE, problem: "" });
  expect(encoders().map((encoder) => encoder.pid !== pid)).toEqual([true]);
});

test("a robot whose address changes dials again without waiting for its connections to time out", async () => {
  const { host, robot, page } = await watch();
  await network.move(host);
  await robot.until(() => expect(robot.log).toContain("the robot's address has changed"));
  const movedMs = monotonicMs();
  await eventually(async () => expect((await page.shown()).captureMs).toBeGreaterThan(movedMs));
});

test("a robot whose UDP is blocked sends its track by TCP", async () => {
  const { view } = await watch({ prepare: (host) => network.cut(host, undefined, "meta l4proto udp") });
  await view.reaches({ ...LIVE, width: 480 });
});
