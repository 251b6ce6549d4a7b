/** Each measure takes a started contender and returns lists of samples, by the name of their row. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { monotonicMs } from "../../lib/clock/monotonic.ts";
import { pagePid } from "../../test/support/browser.ts";
import { signal } from "../../test/support/process.ts";
import { TIME_CODE } from "./footage.ts";

/** For the encoder to find its bitrate. */
const WARM_UP_MS = 4000;
const KEY_PRESSES = 30;
const FREEZES = 4;

/** What to add to the page's clock to get the robot's, from the quickest of some round trips. */
async function clockOffset(page) {
  const samples = [];
  for (let count = 0; count < 40; count++) {
    const before = monotonicMs();
    const pageMs = await page.evaluate("performance.now()");
    const after = monotonicMs();
    samples.push({ tripMs: after - before, offsetMs: (before + after) / 2 - pageMs });
  }
  return samples.sort((a, b) => a.tripMs - b.tripMs)[0].offsetMs;
}

/** Of every thread of the robot and its children. */
function cpuMs(robot) {
  const pids = [robot.pid, ...robot.descendants().map(({ pid }) => pid)];
  const ticks = pids.map((pid) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" "));
  return 10 * ticks.reduce((sum, fields) => sum + Number(fields[11]) + Number(fields[12]), 0);
}

/** In the page: each frame's callback time, and the time that is drawn in it. */
async function watchFrames({ durationMs, code: { bits, rows } }) {
  const video = document.querySelector("video");
  const received = async () => {
    const reports = await Promise.all(peers.map((peer) => peer.getStats()));
    return reports
      .flatMap((report) => [...report.values()])
      .find(({ type, kind }) => type === "inbound-rtp" && kind === "video");
  };
  const read = async (atMs) => {
    const frame = new VideoFrame(video);
    const { width } = frame.visibleRect;
    const options = { rect: { x: 0, y: rows / 4, width, height: 2 } };
    const row = new Uint8Array(frame.allocationSize(options));
    await frame.copyTo(row, options);
    frame.close();
    const word = (first) =>
      Array.from({ length: bits }, (_, bit) =>
        row[Math.floor(((first + bit + 0.5) * width) / bits / 2)] > 125 ? 2 ** bit : 0,
      ).reduce((a, b) => a + b);
    return { atMs, width, ticks: word(0) + word(bits) === 2 ** bits - 1 ? word(0) : undefined };
  };
  const before = await received();
  const frames = [];
  let request;
  const onFrame = () => {
    frames.push(read(performance.now()));
    request = video.requestVideoFrameCallback(onFrame);
  };
  request = video.requestVideoFrameCallback(onFrame);
  await new Promise((resolve) => setTimeout(resolve, durationMs));
  video.cancelVideoFrameCallback(request);
  return {
    frames: await Promise.all(frames),
    bytes: (await received()).bytesReceived - before.bytesReceived,
  };
}

/** Presses or releases W, and resolves with the time at which the motors followed. */
async function press({ page, robot }, moving) {
  const seen = robot.lines.length;
  await (moving ? page.keyboard.down("w") : page.keyboard.up("w"));
  return motors(robot, seen, moving);
}

function motors(robot, seen, moving) {
  const outputs = () => robot.lines.slice(seen).map((line) => JSON.parse(line));
  return robot.until(() => outputs().find((output) => output.moving === moving).atMs, 5000);
}

export const MEASURES = {
  async firstPicture({ page, connect }) {
    const startMs = monotonicMs();
    await connect();
    await page.waitForFunction(() => document.querySelector("video")?.videoWidth > 0, undefined, {
      polling: 10,
    });
    return { firstPictureMs: [monotonicMs() - startMs] };
  },

  async picture({ page, robot }, { seconds }) {
    await sleep(WARM_UP_MS);
    const offsetMs = await clockOffset(page);
    const before = { cpuMs: cpuMs(robot), atMs: monotonicMs() };
    const { frames, bytes } = await page.evaluate(watchFrames, {
      durationMs: seconds * 1000,
      code: TIME_CODE,
    });
    const periodMs = 2 ** TIME_CODE.bits / TIME_CODE.ticksPerMs;
    const timed = frames.filter(({ ticks }) => ticks !== undefined);
    return {
      glassMs: timed.map(
        ({ atMs, ticks }) => (atMs + offsetMs - ticks / TIME_CODE.ticksPerMs + periodMs) % periodMs,
      ),
      cpuPercent: [(100 * (cpuMs(robot) - before.cpuMs)) / (monotonicMs() - before.atMs)],
      hz: [frames.length / seconds],
      width: frames.map(({ width }) => width),
      megabits: [(bytes * 8) / seconds / 1e6],
    };
  },

  async keys(contender) {
    const { page } = contender;
    await contender.takeControl();
    const offsetMs = await clockOffset(page);
    await page.evaluate(() => {
      for (const type of ["keydown", "keyup"])
        addEventListener(type, (event) => (globalThis.keyMs = event.timeStamp), true);
    });
    const samples = { keyMs: [], releaseMs: [] };
    for (let count = 0; count < 2 * KEY_PRESSES; count++) {
      await sleep(40 + (count % 7) * 5);
      const moving = count % 2 === 0;
      const motorMs = await press(contender, moving);
      samples[moving ? "keyMs" : "releaseMs"].push(motorMs - offsetMs - (await page.evaluate("keyMs")));
    }
    return samples;
  },

  async frozenPage(contender) {
    const pid = await pagePid(contender.page);
    const frozenMs = [];
    for (let count = 0; count < FREEZES; count++) {
      await press(contender, true);
      await sleep(100 + count * 9);
      const [seen, startMs] = [contender.robot.lines.length, monotonicMs()];
      signal(pid, "SIGSTOP");
      frozenMs.push(
        (await motors(contender.robot, seen, false).finally(() => signal(pid, "SIGCONT"))) - startMs,
      );
      await contender.page.keyboard.up("w");
      await sleep(400);
    }
    return { frozenMs };
  },
};
