/** On a LAN: from the keyboard to the motors. */
import { setTimeout as sleep } from "node:timers/promises";
import { pagePid } from "../../test/support/browser.ts";
import { eventually } from "../../test/support/eventually.ts";
import { signal } from "../../test/support/process.ts";
import { monotonicMs } from "../../util/clock.ts";
import { compare, target } from "../report.ts";
import { CONTENDERS, showPicture, startWithBrowser } from "./contenders.ts";
import { buildStage } from "./stage.ts";

const FREEZES = 4;
/** A bare lossy packet may never come. */
const LOST_MS = 1000;

/** Does something, and resolves with the time at which the motors were then moving, or not. */
async function motorsFollow(motors, moving: boolean, action: () => unknown): Promise<number> {
  const seen = motors.length;
  await action();
  return eventually(() => motors.slice(seen).find((output) => output.moving === moving).atMs, LOST_MS);
}

const press = (page, motors, down: boolean) =>
  motorsFollow(motors, down, () => (down ? page.keyboard.down("w") : page.keyboard.up("w")));

/** Presses and releases alike. */
async function keys(page, motors, offsetMs: number, count: number) {
  await page.evaluate(() => {
    for (const type of ["keydown", "keyup"])
      addEventListener(type, (event) => (globalThis.keyMs = event.timeStamp), true);
  });
  const keyMs = [];
  for (let index = 0; index < count; index++) {
    await sleep(40 + (index % 7) * 5);
    const motorMs = await press(page, motors, index % 2 === 0).catch(() => Infinity);
    keyMs.push(Math.min(motorMs - offsetMs - (await page.evaluate("keyMs")), LOST_MS));
  }
  return { keyMs, releaseMs: keyMs.filter((_, index) => index % 2 === 1) };
}

async function frozenPage(page, motors) {
  const pid = await pagePid(page);
  const frozenMs = [];
  for (let count = 0; count < FREEZES; count++) {
    await press(page, motors, true);
    await sleep(100 + count * 9);
    const startMs = monotonicMs();
    const stopping = motorsFollow(motors, false, () => signal(pid, "SIGSTOP"));
    frozenMs.push((await stopping.finally(() => signal(pid, "SIGCONT"))) - startMs);
    await page.keyboard.up("w");
    await sleep(400);
  }
  return { frozenMs };
}

export async function controls(run): Promise<void> {
  await run.prepareFootage();
  const { reins, tuned } = CONTENDERS;
  const { at, print } = await compare({ reins, tuned }, run, async (column, stack) => {
    const stage = await buildStage(stack, run.folder, { insecure: true });
    const { contender, browser } = await startWithBrowser(stage, column.start);
    const { page, connect, takeControl } = await contender.open(browser, "driver");
    const { screen } = await showPicture({ page, connect });
    await sleep(2000);
    await takeControl?.();
    await sleep(2000);
    return {
      ...(await keys(page, contender.motors, screen.offsetMs, 6 * run.seconds)),
      ...(column === reins && (await frozenPage(page, contender.motors))),
    };
  });
  print([
    ["Key to motor, ms", "keyMs", [50, 95, 99]],
    ["Time to stop, key released, ms", "releaseMs", [50, 95]],
    ["Time to stop, page frozen, ms", "frozenMs", [50, 100]],
  ]);
  const gap = (rank: number) => at("reins", "keyMs", rank) - at("tuned", "keyMs", rank);
  target("Key to motor at p50, ms over LiveKit", gap(50), 2);
  target("Key to motor at p99, ms over LiveKit", gap(99), 5);
}
