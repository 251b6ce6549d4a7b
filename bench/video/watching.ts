/** A viewer on a LAN, beside stock LiveKit: the time to the first picture, and what a passed-through camera costs. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { output } from "../../test/support/process.ts";
import { monotonicMs } from "../../util/clock.ts";
import { cpuMeter } from "../meters.ts";
import { compare, target } from "../report.ts";
import { CONTENDERS, startWithBrowser } from "./contenders.ts";
import { framesDecoded } from "./crowd.ts";
import { BITRATE, HZ } from "./footage.ts";
import { WARM_UP_MS } from "./measure.ts";
import { startReinsContender } from "./reins.ts";
import { openScreen } from "./screen.ts";
import { buildStage } from "./stage.ts";

async function openPage(run, stack: AsyncDisposableStack, { start, insecure = false }) {
  const stage = await buildStage(stack, run.folder, { insecure });
  const { contender, browser } = await startWithBrowser(stage, start);
  return { robot: contender.robot, ...(await contender.open(browser, "viewer")) };
}

export async function firstPicture(run): Promise<void> {
  await run.prepareFootage();
  const { reins, stock } = CONTENDERS;
  const plain = { ...reins, title: "Reins, on plain HTTP", insecure: true };
  const { at, print } = await compare({ reins, plain, stock }, run, async (contender, stack) => {
    const { page, connect } = await openPage(run, stack, contender);
    const screen = await openScreen(page);
    await sleep(2000);
    const connectMs = monotonicMs();
    const [first] = await Promise.all([screen.firstPicture(), connect()]);
    return { firstMs: [first.atMs - connectMs] };
  });
  print([["Sign-in to first picture, ms", "firstMs", [0, 50, 100]]]);
  for (const [name, { title }] of Object.entries({ reins, plain }))
    target(`${title}, against stock LiveKit`, at(name, "firstMs") / at("stock", "firstMs"), 1);
}

/** Reins reads the footage as H.264 from a file. LiveKit's client takes only raw frames, so it encodes the usual camera. */
export async function passthrough(run): Promise<void> {
  await run.prepareFootage();
  const from = join(run.folder, "camera.mp4");
  const encode = `-pix_fmt yuv420p -preset superfast -tune zerolatency -g ${HZ} -b:v ${BITRATE}`.split(" ");
  await output(["ffmpeg", "-y", "-framerate", String(HZ), "-i", join(run.folder, "%d.jpg"), ...encode, from]);
  const reins = { title: "Reins, passed through", start: (stage) => startReinsContender(stage, { from }) };
  const { at, print } = await compare({ reins, stock: CONTENDERS.stock }, run, async (contender, stack) => {
    const { robot, page, connect } = await openPage(run, stack, contender);
    await connect();
    await sleep(WARM_UP_MS);
    const [cpu, before] = [cpuMeter(robot), await page.evaluate(framesDecoded)];
    await sleep(run.seconds * 1000);
    return { cpuPercent: [cpu()], hz: [((await page.evaluate(framesDecoded)) - before) / run.seconds] };
  });
  print([
    ["Robot's CPU, % of a core", "cpuPercent"],
    ["Frames that the viewer gets a second", "hz"],
  ]);
  const perFrame = (name: string) => at(name, "cpuPercent") / at(name, "hz");
  target("Robot's CPU for a frame, against stock LiveKit", perFrame("reins") / perFrame("stock"), 0.2);
}
