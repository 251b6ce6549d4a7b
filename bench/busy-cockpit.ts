/** The cockpit's longest tasks, and the robot's stops, while someone drives on a slow computer. */
import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { seeVideo, signIn, startBrowser } from "../test/support/browser.ts";
import { startReins } from "../test/support/command.ts";
import { eventually } from "../test/support/eventually.ts";
import { panelsIn, withIds } from "../web/cockpit/layout/tree.ts";
import { connect, layoutOf } from "../web/sdk/index.ts";
import { machineMeter } from "./meters.ts";
import { markdownTable, target } from "./report.ts";

const SLOWDOWN = 4;
const COLUMNS = 4;
const SETTLE_MS = 2000;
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

/** Turns on the spot during `work`, so that every stop is a false one. */
async function whileDriving(demo, page, work) {
  const session = await page.context().newCDPSession(page);
  const slowDown = (rate) => session.send("Emulation.setCPUThrottlingRate", { rate });
  const isMoving = () => Boolean(demo.drives().at(-1)?.wz);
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
  const machine = machineMeter();
  let working = true;
  const keepMoving = async () => {
    while (working) await (isMoving() ? sleep(POLL_MS) : pressAgain());
  };
  await Promise.all([work().finally(() => (working = false)), keepMoving()]);
  await slowDown(1);
  const drives = demo.drives().slice(from);
  const stops = drives.filter(({ wz }, index) => !wz && drives[index - 1]?.wz).map(({ cause }) => cause);
  return { stops, machine: machine(), tasksMs: await page.evaluate(() => longTasksMs) };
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
  const baseline = await whileDriving(demo, page, () => sleep((1000 * seconds) / 5));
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
  const rows = Object.entries(phases).map(([title, { tasksMs, stops, machine }]) => [
    title,
    String(tasksMs.length),
    tasksMs.length > 0 ? Math.max(...tasksMs).toFixed(0) : "",
    stops.join(", ") || "none",
    machine.toFixed(0),
  ]);
  console.log(
    markdownTable([["", "Tasks over 50 ms", "The longest, ms", "Stops", "Whole machine's CPU, %"], ...rows]),
  );
  target("Tasks over 50 ms, with every panel in view", all.tasksMs.length, 0);
  target("False stops, also while panels open", opening.stops.length + all.stops.length, 0);
}
