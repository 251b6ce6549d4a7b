/** What twenty viewers of a camera cost the robot, beside one. */
import { setTimeout as sleep } from "node:timers/promises";
import { startBrowser } from "../../test/support/browser.ts";
import { cpuMeter, uplinkMeter } from "../meters.ts";
import { compare, target } from "../report.ts";
import { startReinsContender } from "./reins.ts";
import { buildStage } from "./stage.ts";

const NICE = ["nice", "-n", "19"];
/** Small enough for one machine to decode it twenty times. */
const CAMERA = { max_width: 480, max_hz: 10, max_bitrate: 300_000 };

/** Runs in the page. Each viewer is the web SDK with a session of its own. */
async function addViewers({ key, count }) {
  const { connect } = await import("/reins.js");
  document.body.replaceChildren();
  for (let index = 0; index < count; index++) {
    const robot = await connect({ url: location.origin, key });
    const box = document.body.appendChild(document.createElement("div"));
    box.style.cssText = "position:fixed;width:480px;height:270px";
    const { state } = robot.media.attach(box);
    await new Promise((resolve, reject) => {
      state.subscribe(({ via }) => via === "webrtc" && resolve());
      setTimeout(() => reject(new Error(`viewer ${index} has no video: ${state.get().reason}`)), 20_000);
    });
  }
}

/** Runs in the page. */
export const framesDecoded = () =>
  [...document.querySelectorAll("video")].reduce(
    (total, video) => total + video.getVideoPlaybackQuality().totalVideoFrames,
    0,
  );

export async function viewers(run): Promise<void> {
  await run.prepareFootage();
  const columns = { one: { title: "One viewer", count: 1 }, twenty: { title: "20 viewers", count: 20 } };
  const { at, print } = await compare(columns, run, async ({ count }, stack) => {
    const stage = await buildStage(stack, run.folder, { insecure: true });
    const { driver, robot: host } = stage.hosts;
    const { robot, key } = await startReinsContender(stage, CAMERA);
    const browser = stack.use(await startBrowser({ host: { prefix: [...driver.prefix, ...NICE] } }));
    const page = await stage.openPage(browser, "/healthz");
    await page.evaluate(addViewers, { key, count });
    // The same work takes more time beside a busy core, so both columns have one.
    if (count === 1) stage.start(driver, [...NICE, process.execPath, "-e", "for(;;);"]);
    await sleep(5000);
    const [cpu, uplink, before] = [cpuMeter(robot), uplinkMeter(host), await page.evaluate(framesDecoded)];
    await sleep(run.seconds * 1000);
    const used = { cpuPercent: [cpu()], megabits: [uplink()] };
    return { ...used, hz: [((await page.evaluate(framesDecoded)) - before) / count / run.seconds] };
  });
  print([
    ["Robot's CPU, % of a core", "cpuPercent"],
    ["Robot's uplink, Mbit/s", "megabits"],
    ["Frames that a viewer gets a second", "hz"],
  ]);
  target("Robot's CPU, against one viewer", at("twenty", "cpuPercent") / at("one", "cpuPercent"), 1.1);
  target("Robot's uplink, against one viewer", at("twenty", "megabits") / at("one", "megabits"), 1.1);
}
