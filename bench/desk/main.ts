/** How soon the desk opens and shows a change with a large fleet, and what one operator costs the hub. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startBrowser } from "../../test/support/browser.ts";
import { startReins } from "../../test/support/command.ts";
import { startProcess } from "../../test/support/process.ts";
import { signIn } from "../../web/sdk/index.ts";
import { writeKeys } from "../hub.ts";
import { cpuMeter, sum } from "../meters.ts";
import { markdownTable, percentile, target } from "../report.ts";

/** One round of thumbnails. */
const CPU_WINDOW_MS = 10_000;
const OPENINGS = 3;
const CHANGES = 8;

const { values } = parseArgs({
  options: { robots: { type: "string", default: "500" }, rounds: { type: "string", default: "2" } },
});
const ids = Array.from({ length: Number(values.robots) }, (_, index) => `r${index}`);

await using stack = new AsyncDisposableStack();
const state = mkdtempSync(join(tmpdir(), "reins-desk-"));
stack.defer(() => rmSync(state, { recursive: true, force: true }));
const keys = writeKeys(state, {
  ...Object.fromEntries(ids.map((id) => [id, { role: "robot", robots: [id] }])),
  operator: { role: "viewer" },
  baseline: { role: "viewer", robots: ids.slice(0, 2) },
});
const hub = stack.use(await startReins(["hub", "--no-rtc"], { state }));
const robots = stack.use(
  startProcess([process.execPath, join(import.meta.dirname, "robots.ts")], { env: { REINS_LOG: "error" } }),
);
/** Resolves with the time at which the order was carried out. */
function order(message) {
  const seen = robots.lines.length;
  robots.stdin.write(`${JSON.stringify(message)}\n`);
  return robots.until(() => JSON.parse(robots.lines[seen]), 300_000);
}
await order({ url: hub.url, state, members: ids.map((id) => ({ id, key: keys[id] })) });
const browser = stack.use(await startBrowser());

/** In the page: resolves with the time at which the element has been drawn with the text. */
function whenShown([selector, text]) {
  return new Promise((resolve) => {
    const check = () =>
      document.querySelector(selector)?.textContent.includes(text)
        ? setTimeout(() => resolve(Date.now()))
        : requestAnimationFrame(check);
    requestAnimationFrame(check);
  });
}

/** Loads the desk with an empty cache, already signed in. The time runs from the start of the navigation. */
async function openDesk(key, count) {
  const { token } = await signIn({ url: hub.url, key });
  const page = await browser.open(`${hub.url}/healthz`, { viewport: { width: 1280, height: 900 } });
  await page.evaluate((token) => sessionStorage.setItem(`reins token ${location.origin}/`, token), token);
  await page.goto(hub.url, { waitUntil: "commit" });
  const shownMs = await page.evaluate(whenShown, [".desk-count", `${count} of ${count} online`]);
  return { page, openMs: shownMs - (await page.evaluate(() => performance.timeOrigin)) };
}

async function hubCpu() {
  const read = cpuMeter(hub);
  await sleep(CPU_WINDOW_MS);
  return read();
}

const openMs = { baseline: [], operator: [] };
for (let round = 0; round < OPENINGS; round++) {
  for (const [name, count] of Object.entries({ baseline: 2, operator: ids.length })) {
    const desk = await openDesk(keys[name], count);
    openMs[name].push(desk.openMs);
    await desk.page.context().close();
  }
}

const cpu = { baseline: [], operator: [] };
let page;
for (let round = 0; round < Number(values.rounds); round++) {
  await page?.context().close();
  cpu.baseline.push(await hubCpu());
  ({ page } = await openDesk(keys.operator, ids.length));
  cpu.operator.push(await hubCpu());
}
const thumbnails = await page.locator(".desk-thumbnail img").count();
if (thumbnails === 0) throw new Error("the desk shows no thumbnail, so their cost was not measured");
await page.locator(".facts").getByText("GPS").first().waitFor();

const changeMs = [];
for (const [index, id] of ids.slice(-CHANGES).entries()) {
  await sleep(Math.random() * 500);
  const shown = page.evaluate(whenShown, [`[data-robot="${id}"]`, "the bench"]);
  const changedMs = await order({ id, change: index % 2 ? "latch" : "diagnostic" });
  changeMs.push((await shown) - changedMs);
}

const [opens, opensSmall] = [openMs.operator, openMs.baseline].map((times) => percentile(times, 50));
const [busy, idle] = [cpu.operator, cpu.baseline].map((samples) => sum(samples) / samples.length);
const compared = (title, value, baseline) => [
  title,
  value.toFixed(1),
  baseline.toFixed(1),
  (value / baseline).toFixed(2),
];
console.log(
  markdownTable([
    [`${ids.length} robots, ${thumbnails} thumbnails`, "The desk", "Baseline", "Ratio"],
    compared("Opening, ms (baseline: a key for 2 robots)", opens, opensSmall),
    compared("Hub's CPU, % of a core (baseline: no desk)", busy, idle),
  ]),
);
target("Opening, median, s", opens / 1000, 1);
target(`The slowest of ${CHANGES} changes, s`, Math.max(...changeMs) / 1000, 2);
target("One operator's cost, % of a core", busy - idle, 5);
