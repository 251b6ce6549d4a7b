/** The cockpit's longest tasks, and the robot's stops, while someone drives on a slow computer. */
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pagePid, seeVideo, signIn, startBrowser } from "../test/support/browser.ts";
import { startReins } from "../test/support/command.ts";
import { eventually } from "../test/support/eventually.ts";
import { panelsIn, withIds } from "../web/cockpit/layout/tree.ts";
import { connect, layoutOf } from "../web/sdk/index.ts";
import { machineMeter } from "./meters.ts";
import { markdownTable, percentile, target } from "./report.ts";

const SLOWDOWN = 4;
const COLUMNS = 4;
const SETTLE_MS = 2000;
const MAX_BASELINE_MS = 30_000;
const TAB_MS = 700;
const PRESS_AGAIN_MS = 1500;
const POLL_MS = 100;

/** What the browser stores for a viewer who has put all the robot's panels side by side. */
async function gridOfAllPanels({ url, pin }) {
  const robot = await connect({ url, pin });
  const robotPanels = panelsIn(layoutOf(robot.manifest.get()));
  robot.close();
  const columns = Map.groupBy(robotPanels, (_, index) => index % COLUMNS).values();
  const children = [...columns].map((panels) => ({
    type: "column",
    children: panels.map((panel) => ({ ...panel, size: 1 })),
  }));
  return { version: 1, tree: withIds({ type: "row", children }), robotPanels };
}

/** Runs in the page. The browser reports only tasks of over 50 ms. */
function watchLongTasks() {
  globalThis.longTasksMs = [];
  new PerformanceObserver((list) =>
    longTasksMs.push(...list.getEntries().map(({ duration }) => duration)),
  ).observe({ type: "longtask" });
}

/** Returns what gives the percentage of the time since this call in which a process's first thread waited for a core. */
function waitMeter(pid) {
  const read = () => Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[1]) / 1e6;
  const [waitedMs, fromMs] = [read(), performance.now()];
  return () => (100 * (read() - waitedMs)) / (performance.now() - fromMs);
}

/** Each stop's cause and time, and the times between the outputs of unbroken motion. The robot gives one for each command. */
function motionIn(drives) {
  const steps = drives.slice(1).map((drive, index) => ({ before: drives[index], ...drive, at: drive.at }));
  const afterMotion = steps.filter(({ before }) => before.wz);
  return {
    stops: afterMotion
      .filter(({ wz }) => !wz)
      .map(({ cause, at }) => `${cause} at ${((at - drives[0].at) / 1000).toFixed(0)} s`),
    gapsMs: afterMotion.map(({ before, at }) => at - before.at),
  };
}

/** Turns on the spot during `work`, so that every stop is a false one. */
async function whileDriving(demo, page, work) {
  const session = await page.context().newCDPSession(page);
  const pid = await pagePid(page);
  const slowDown = (rate) => session.send("Emulation.setCPUThrottlingRate", { rate });
  const isMoving = () => Boolean(demo.events.findLast(({ event }) => event === "drive")?.wz);
  const pressAgain = async () => {
    await page.evaluate(() =>
      [...document.querySelectorAll("button")]
        .find((each) => each.textContent.trim() === "Take control")
        ?.click(),
    );
    await page.keyboard.up("a");
    await page.keyboard.down("a");
    // Letting go of a key that is about to take effect would count as a stop.
    await eventually(() => assert(isMoving()), PRESS_AGAIN_MS).catch(() => {});
  };
  // The index of an output that moves, so that a stop straight after it counts.
  const from = await demo.until(async () => {
    await pressAgain();
    assert(isMoving(), "the robot does not move");
    return demo.drives().length - 1;
  }, 20_000);
  await slowDown(SLOWDOWN);
  await page.evaluate(() => longTasksMs.splice(0));
  const [machine, waited, fromMs] = [machineMeter(), waitMeter(pid), performance.now()];
  let working = true;
  const keepMoving = async () => {
    while (working) await (isMoving() ? sleep(POLL_MS) : pressAgain());
  };
  await Promise.all([work().finally(() => (working = false)), keepMoving()]);
  const load = { machine: machine(), waited: waited(), seconds: (performance.now() - fromMs) / 1000 };
  await slowDown(1);
  const drives = demo.drives().slice(from);
  return { ...motionIn(drives), ...load, tasksMs: await page.evaluate(() => longTasksMs) };
}

export async function busyCockpit({ seconds }) {
  await using demo = await startReins(["demo", "--picture", "640x360@30"]);
  await using browser = await startBrowser();
  const grid = await gridOfAllPanels(demo);
  const page = await browser.open(demo.url, { viewport: { width: 1680, height: 900 } });
  const settle = async () => {
    await seeVideo(page);
    await page.evaluate(watchLongTasks);
    await sleep(SETTLE_MS);
  };

  await signIn(page, demo.pin);
  await settle();
  const baseline = await whileDriving(demo, page, () =>
    sleep(Math.min((1000 * seconds) / 5, MAX_BASELINE_MS)),
  );
  const opening = await whileDriving(demo, page, async () => {
    // Playwright's own search for elements would be the page's longest task.
    const middles = await page.evaluate(() =>
      [...document.querySelectorAll("[role=tab][aria-selected=false]")].map((tab) => {
        const { x, y, width, height } = tab.getBoundingClientRect();
        return [x + width / 2, y + height / 2];
      }),
    );
    if (middles.length === 0) throw new Error("the layout has no tab to open");
    for (const [x, y] of middles) {
      await page.mouse.click(x, y);
      await sleep(TAB_MS);
    }
  });

  await page.evaluate(
    ([key, text]) => localStorage.setItem(key, text),
    [`reins layout ${demo.robot}`, JSON.stringify(grid)],
  );
  await page.reload();
  await page.getByLabel("3D view").waitFor();
  await settle();
  const all = await whileDriving(demo, page, () => sleep((1000 * seconds) / 2));

  const phases = {
    "The robot's own layout": baseline,
    "Opening each tab": opening,
    [`All ${grid.robotPanels.length} panels in view`]: all,
  };
  const ranked = (values, ranks) =>
    ranks.flatMap((rank) => percentile(values, rank)?.toFixed(0) ?? []).join(" / ");
  const rows = {
    "Driven for, s": ({ seconds }) => seconds.toFixed(0),
    "Tasks over 50 ms": ({ tasksMs }) => String(tasksMs.length),
    "Their length, ms (p50 / longest)": ({ tasksMs }) => ranked(tasksMs, [50, 100]),
    "Between commands, ms (p50 / p99 / longest)": ({ gapsMs }) => ranked(gapsMs, [50, 99, 100]),
    Stops: ({ stops }) => stops.join(", ") || "none",
    "The page's thread waits for a core, %": ({ waited }) => waited.toFixed(0),
    "Whole machine's CPU, %": ({ machine }) => machine.toFixed(0),
  };
  const cells = Object.entries(rows).map(([title, cell]) => [title, ...Object.values(phases).map(cell)]);
  console.log(markdownTable([["", ...Object.keys(phases)], ...cells]));
  target("Tasks over 50 ms, with every panel in view", all.tasksMs.length, 0);
  target("False stops, also while panels open", opening.stops.length + all.stops.length, 0);
}
