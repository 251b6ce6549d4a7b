/** From a frame's capture to the arrival of a Python policy's action, beside LiveKit Portal. */
import { existsSync, mkdtempDisposableSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { startReins } from "../../test/support/command.ts";
import { createNetwork } from "../../test/support/network.ts";
import { descendants, output, startProcess } from "../../test/support/process.ts";
import { startBenchHub } from "../hub.ts";
import { cpuMeter, machineMeter, sum, uplinkMeter } from "../meters.ts";
import { compare, target } from "../report.ts";
import { FOOTAGE, RECORDING } from "../video/footage.ts";
import { liveKitConfig, openRoom } from "../video/livekit.ts";
import { PORT } from "../video/stage.ts";
import { PORTAL, PORTAL_PYTHON } from "./install.ts";

const WARM_UP_MS = 4000;
const here = (file) => join(import.meta.dirname, file);

async function reins(scene) {
  const { stack, hosts, start } = scene;
  const { url, key, robotKey } = await startBenchHub(scene, ["--no-rtc"]);
  const bridge = stack.use(
    await startReins(["run", here("robot.yaml"), "--hub", url], {
      host: hosts.robot,
      env: { REINS_KEY: robotKey },
    }),
  );
  const script = [PACKAGE_PYTHON, here("with_reins.py")];
  const robot = start(hosts.robot, [
    ...script,
    "robot",
    join(bridge.state, "robots", "bench", "bridge.sock"),
  ]);
  return {
    robot: [robot, bridge],
    policy: start(hosts.policy, [...script, "policy", url], { REINS_KEY: key }),
  };
}

const portal =
  (codec) =>
  async ({ hosts, start }) => {
    const { address } = hosts.server;
    const origin = `http://${address}:${PORT}`;
    const config = liveKitConfig(address, true);
    const server = start(hosts.server, [process.env.REINS_LIVEKIT_SERVER], {
      LIVEKIT_CONFIG: JSON.stringify(config),
    });
    await server.until(() => fetch(origin));
    // In a room with a short playout delay, Portal's pictures stop after some seconds.
    const tokenFor = await openRoom(origin, config, false);
    const run = async (role) => {
      const token = await tokenFor(role, { canUpdateOwnMetadata: true });
      const script = [PORTAL_PYTHON, here("with_portal.py")];
      const started = start(hosts[role], [...script, role, origin.replace("http", "ws"), token, codec]);
      await started.until(() => /connected as/.exec(started.log).length, 25_000);
      return started;
    };
    return { robot: [await run("robot")], policy: await run("policy") };
  };

const CONTENDERS = {
  reins: { title: "Reins", start: reins },
  h264: { title: "Portal, H.264", start: portal("H264") },
  mjpeg: { title: "Portal, MJPEG", start: portal("MJPEG") },
};

const flags = new Command("npm run bench:policy --")
  .option("--rounds <n>", "runs for each contender", Number, 3)
  .option("--seconds <n>", "how long a run is measured", Number, 20)
  .option("--megabits <n>", "the rate of the policy's link, which otherwise has no limit", Number)
  .option("--only <a,b>", `of ${Object.keys(CONTENDERS).join(", ")}`, (text) => text.split(","))
  .parse()
  .opts();

using folder = mkdtempDisposableSync(join(tmpdir(), "reins-"));
const footage = join(folder.path, "footage.rgb");
const input = existsSync(RECORDING) ? ["-ss", "4", "-i", RECORDING] : ["-f", "lavfi", "-i", "testsrc2"];
const frames = "-vf scale=640:480,noise=c0s=3:c0f=t -frames:v 40 -pix_fmt rgb24 -f rawvideo".split(" ");
await output(["ffmpeg", ...input, ...frames, footage]);
console.log(`Filming ${FOOTAGE}, beside ${PORTAL}\n`);

await using network = await createNetwork();
const hosts = {};
const { megabits } = flags;
for (const name of ["robot", "server", "policy"])
  hosts[name] = await network.addHost(name, { adjustable: name === "policy" && megabits > 0 });
if (megabits > 0) await hosts.policy.setLink({ up: { megabits }, down: { megabits } });

const { at, print } = await compare(CONTENDERS, flags, async (contender, stack) => {
  let samples = {};
  const onLine = (line) => {
    if (!line.startsWith("{")) return;
    for (const [row, value] of Object.entries(JSON.parse(line)))
      samples[row] = [...(samples[row] ?? []), value];
  };
  const start = (host, command, env?) =>
    stack.use(startProcess(command, { host, env: { ...env, FOOTAGE: footage }, onLine }));
  const { robot, policy } = await contender.start({ stack, folder: folder.path, network, hosts, start });
  await policy.until(() => robot[0].until(() => samples.delayMs.length, 1000), 25_000);
  await sleep(WARM_UP_MS);
  samples = {};
  const robotCpus = robot.map(cpuMeter);
  const machineCpu = machineMeter();
  const ownCpu = cpuMeter({ pid: process.pid, descendants: () => descendants(process.pid) });
  const meters = {
    robotCpu: () => sum(robotCpus.map((meter) => meter())),
    policyCpu: cpuMeter(policy),
    ownCpu,
    otherCpu: () => Math.max(0, machineCpu() * availableParallelism() - ownCpu()),
    uplink: uplinkMeter(hosts.robot),
    hz: () => (samples.delayMs?.length ?? 0) / flags.seconds,
  };
  await sleep(flags.seconds * 1000);
  return {
    ...samples,
    ...Object.fromEntries(Object.entries(meters).map(([row, meter]) => [row, [meter()]])),
  };
});

print([
  ["Capture to action, ms", "delayMs", [50, 95]],
  ["Actions a second", "hz"],
  ["Most frames between a picture and its state", "ticksApart", [100]],
  ["PSNR in RGB, dB", "psnr"],
  ["Robot's uplink, Mbit/s", "uplink"],
  ["Robot's CPU, % of a core", "robotCpu"],
  ["Policy's CPU, % of a core", "policyCpu"],
  ["CPU of both and the server, % of a core", "ownCpu"],
  ["Other programs' CPU, % of a core", "otherCpu"],
]);
for (const peer of ["h264", "mjpeg"].filter((name) => flags.only?.includes(name) ?? true))
  for (const rank of [50, 95])
    target(
      `p${rank} against ${CONTENDERS[peer].title}`,
      at("reins", "delayMs", rank) / at(peer, "delayMs", rank),
      0.5,
    );
target("Frames between a picture and its state", at("reins", "ticksApart", 100), 1);
