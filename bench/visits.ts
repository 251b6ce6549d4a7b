/** The memory of a robot with its own hub, before and after many visits. */
import { setTimeout as sleep } from "node:timers/promises";
import { seeVideo, signIn, startBrowser } from "../test/support/browser.ts";
import { startReins } from "../test/support/command.ts";
import { connect } from "../web/sdk/index.ts";
import { alone, demoProcesses, memoryMb } from "./meters.ts";
import { markdownTable, target } from "./report.ts";

const VISITS = 300;
/** These are the cockpit's, by WebRTC. The rest are the SDK's, whose pictures come through the hub. */
const BROWSER_VISITS = 4;
const AT_ONCE = 4;
const CHANNELS = ["color_image", "odom", "scan", "global_costmap"];
const VISIT_LIMIT_MS = 30_000;
/** The robot keeps its encoder and its track for 10 s after the last viewer. */
const SETTLE_MS = 14_000;

async function visitBySdk({ url, pin }) {
  const signal = AbortSignal.timeout(VISIT_LIMIT_MS);
  const robot = await connect({ url, pin, signal });
  const firstFrame = (name) =>
    new Promise((resolve, onError) => {
      robot.channels.subscribe(name, resolve, { onError });
      signal.addEventListener("abort", () => onError(new Error(`nothing came on ${name}`)));
    });
  await Promise.all(CHANNELS.map(firstFrame));
  robot.close();
}

async function visitByBrowser({ url, pin }) {
  await using browser = await startBrowser();
  const page = await browser.open(url);
  await signIn(page, pin);
  for (let visit = 0; visit < BROWSER_VISITS; visit++) {
    if (visit > 0) await page.reload();
    await seeVideo(page);
  }
}

function memoryByProcess(robot) {
  const each = Object.entries(demoProcesses(robot)).map(([name, pid]) => [name, memoryMb(alone(pid))]);
  return { ...Object.fromEntries(each), All: memoryMb(robot) };
}

export async function visits() {
  await using robot = await startReins(["demo", "--picture", "320x180@30"]);
  const stages = { "At the start": memoryByProcess(robot) };
  await visitByBrowser(robot);
  let begun = BROWSER_VISITS;
  for (const upTo of [VISITS / 3, VISITS]) {
    const visitor = async () => {
      while (begun < upTo) {
        begun++;
        await visitBySdk(robot);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, visitor));
    stages[`At visit ${upTo}`] = memoryByProcess(robot);
  }
  await sleep(SETTLE_MS);
  const after = memoryByProcess(robot);
  stages[`${SETTLE_MS / 1000} s later`] = after;

  const rows = Object.entries(stages).map(([title, sizes]) => [
    title,
    ...Object.values(sizes).map((mb) => mb.toFixed(0)),
  ]);
  console.log(markdownTable([["MB", ...Object.keys(after)], ...rows]));
  target(`Bridge and hub after ${VISITS} visits, MB`, after.Bridge + after.Hub, 300);
}
