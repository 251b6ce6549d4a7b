/** What downloading an incident costs the video on a narrow uplink, against the same run without one. */
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { addKey, authFilePath } from "../services/shared/access/auth-file.ts";
import { startBrowser } from "../test/support/browser.ts";
import { startReins } from "../test/support/command.ts";
import { createNetwork } from "../test/support/network.ts";
import { output } from "../test/support/process.ts";
import { signIn } from "../web/sdk/index.ts";
import { startBenchHub } from "./hub.ts";
import { markdownTable, percentile } from "./report.ts";

const LINK = { up: { megabits: 3, delayMs: 20 }, down: { delayMs: 20 } };
const VIDEO_BITRATE = 1_500_000;
const [SETTLE_MS, MEASURE_MS, SAMPLE_MS] = [4000, 15_000, 250];
const ID = "20270314T103000Z-4f2a";

await using stack = new AsyncDisposableStack();
const folder = stack.use(mkdtempDisposableSync(join(tmpdir(), "reins-"))).path;
const network = stack.use(await createNetwork());
const host = await network.addHost("robot", { adjustable: true });
await host.setLink(LINK);
const { hub, url, robotKey } = await startBenchHub({ stack, folder, network });
const key = addKey(authFilePath(hub.state), { name: "admin", role: "admin" });

// Noise makes the encoder use every bit that it may. The odd rate keeps frames out of step with the samples.
const film = join(folder, "film.avi");
const source = "testsrc2=480x270:r=23,noise=alls=30:allf=t";
await output(["ffmpeg", "-f", "lavfi", "-i", source, ..."-t 5 -c:v mjpeg -q:v 5".split(" "), film]);
const [file, box] = [join(folder, "robot.yaml"), join(folder, "box")];
writeFileSync(
  file,
  JSON.stringify({ id: "bench", cameras: { front: { from: film, max_bitrate: VIDEO_BITRATE } } }),
);
mkdirSync(join(box, "incidents"), { recursive: true });
writeFileSync(join(box, "incidents", `bench-${ID}.mcap`), randomBytes(50e6));
stack.use(
  await startReins(["run", file, "--hub", url, "--record", box], { host, env: { REINS_KEY: robotKey } }),
);
const incidents = (await signIn({ url, key })).incidents("bench");

async function measure(title, page, downloads) {
  const life = new AbortController();
  let received = 0;
  const onProgress = (progress) => (received = progress.received);
  const download =
    downloads &&
    incidents.download(ID, { onProgress, signal: life.signal }).catch((error) => {
      if (!life.signal.aborted) throw error;
    });
  await sleep(SETTLE_MS);
  const [startMs, before, states] = [performance.now(), received, []];
  while (performance.now() - startMs < MEASURE_MS) {
    await sleep(SAMPLE_MS);
    if (page) states.push(await page.evaluate("view.state.get()"));
  }
  const megabits = (8 * (received - before)) / (performance.now() - startMs) / 1000;
  life.abort();
  await download;
  const figure = (field, rank) =>
    percentile(
      states.map((state) => state[field]),
      rank,
    );
  const video = page && [
    (figure("bitrate", 50) / 1e6).toFixed(2),
    ...[50, 95].map((rank) => figure("ageMs", rank).toFixed(0)),
  ];
  return [title, downloads ? megabits.toFixed(2) : "", ...(video || ["", "", ""])];
}

const rows = [await measure("Download alone", undefined, true)];
const page = await stack.use(await startBrowser()).open(`${url}/healthz`);
await page.evaluate(`import("/reins.js").then(async ({ connect }) => {
  const robot = await connect({ url: location.origin, key: ${JSON.stringify(key)} });
  globalThis.view = robot.media.attach(document.body.appendChild(document.createElement("div")));
})`);
await page.waitForFunction('view.state.get().via === "webrtc"');
rows.push(await measure("Video alone", page, false));
rows.push(await measure("Both", page, true));
rows.push(await measure("Video alone, again", page, false));
console.log(
  markdownTable([["", "Download, Mbit/s", "Video, Mbit/s", "Age p50, ms", "Age p95, ms"], ...rows]),
);
