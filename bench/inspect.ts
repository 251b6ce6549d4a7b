/** What a ROS 2 robot's log, diagnostics and explorer cost while nobody opens them, and how the log panel keeps up. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sourceRos } from "../test/ros2/environment.ts";
import { startLab } from "../test/ros2/lab.ts";
import { signIn, startBrowser } from "../test/support/browser.ts";
import { startReins } from "../test/support/command.ts";
import { connect } from "../web/sdk/index.ts";
import { alone, cpuMeter, memoryMb } from "./meters.ts";
import { markdownTable, percentile, target } from "./report.ts";

const TOPICS = 500;
/** Discovery of that many topics is over by then. */
const SETTLE_MS = 15_000;
const LINES_PER_S = 1000;

export async function inspect({ folder, seconds, baseline }) {
  sourceRos(30, { stockDiscovery: true });
  await using stack = new AsyncDisposableStack();
  const file = join(folder, "inspect.yaml");
  writeFileSync(
    file,
    JSON.stringify({ id: "bench", channels: { one: { from: "ros2:/rover/idle/topic_0" } } }),
  );
  stack.use(await startLab({ idleTopics: TOPICS, floodLines: seconds * LINES_PER_S }));
  const reins = stack.use(await startReins(["run", file, "--no-rtc"]));
  const earlier =
    baseline &&
    stack.use(await startReins(["run", file, "--no-rtc"], { command: [join(baseline, "reins")] }));
  await sleep(SETTLE_MS);

  const { pid } = reins.descendants().find(({ command }) => String(command).includes("inspector.py"));
  const parts = {
    "The robot": reins,
    "Its helper for the log and the explorer": alone(pid),
  };
  if (earlier) parts["The baseline's robot"] = earlier;
  const meters = Object.values(parts).map(cpuMeter);
  await sleep(1000 * seconds);
  const [whole, helper, before] = meters.map((read) => read());
  console.log(`${TOPICS} topics that nobody opens, for ${seconds} s\n`);
  const rows = Object.entries(parts).map(([title, run], index) => [
    title,
    [whole, helper, before][index].toFixed(2),
    memoryMb(run).toFixed(0),
  ]);
  console.log(markdownTable([["", "% of a core", "MB"], ...rows]));
  target("The helper, % of a core", helper, 2);
  if (earlier) target("Above the baseline, % of a core", whole - before, 2);
  await earlier?.close();

  const browser = stack.use(await startBrowser());
  const page = await browser.open(reins.url, { viewport: { width: 1366, height: 768 } });
  await signIn(page, reins.pin);
  await page.locator(".log").or(page.getByText("The log is empty")).waitFor();
  const robot = await connect({ url: reins.url, pin: reins.pin });
  stack.defer(() => robot.close());
  const cpu = cpuMeter(reins);
  await robot.inspect.callService("/rover/flood");
  const gapsMs = await page.evaluate(frameGaps, 1000 * seconds);
  const busy = cpu();
  // What has not come by the end of this wait is counted below.
  await page
    .getByText(`line ${seconds * LINES_PER_S - 1}`)
    .waitFor()
    .catch(() => {});
  await page.getByLabel("Text", { exact: true }).fill("line ");
  const shown = Number.parseInt(await page.locator(".log footer").textContent(), 10);
  console.log(
    `\nThe log panel at ${LINES_PER_S} lines a second: the robot and its hub take ${busy.toFixed(0)}% of a core\n`,
  );
  target("Lines lost, or over 30 s late", seconds * LINES_PER_S - shown, 0);
  target("Time between the page's frames, p99, ms", percentile(gapsMs, 99), 50);
}

/** Runs in the page. */
async function frameGaps(forMs) {
  const frame = () => new Promise(requestAnimationFrame);
  const times = [await frame()];
  while (times.at(-1) - times[0] < forMs) times.push(await frame());
  return times.slice(1).map((time, index) => time - times[index]);
}
