/** Raw 720p pictures from a best-effort ROS 2 topic, beside the same pictures given to the library. */
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openRos2Adapter } from "../robot/adapters/ros2/adapter.ts";
import { bridge } from "../robot/index.ts";
import { PICTURE, readMarks, startCamera } from "../test/ros2/camera.ts";
import { sourceRos } from "../test/ros2/environment.ts";
import { eventually } from "../test/support/eventually.ts";
import { descendants } from "../test/support/process.ts";
import { monotonicMs } from "../util/clock.ts";
import { createLog } from "../util/log.ts";
import { cpuMeter } from "./meters.ts";
import { compare, target } from "./report.ts";

const HZ = 30;
const WARM_UP_MS = 2000;

function fromLibrary({ addCamera }) {
  const data = new Uint8Array(3 * PICTURE.width * PICTURE.height).fill(128);
  const marks = new Float64Array(data.buffer, 0, 2);
  const source = async (camera, signal) => {
    while (!signal.aborted) {
      await sleep(Math.ceil(1000 / HZ - (monotonicMs() % (1000 / HZ))) + 1);
      data.fill(++marks[1], -3 * PICTURE.width);
      marks[0] = monotonicMs();
      camera.send({ ...PICTURE, data });
    }
  };
  addCamera("front", { source });
}

const fromRos = (transports?: string) => async (robot, stack, signal) => {
  stack.use(startCamera(HZ));
  if (transports) process.env.FASTDDS_BUILTIN_TRANSPORTS = transports;
  const adapter = await openRos2Adapter({ log: createLog("ros2"), signal });
  delete process.env.FASTDDS_BUILTIN_TRANSPORTS;
  stack.defer(() => adapter.close());
  adapter.camera(robot, "front", "/image", {});
};

const COLUMNS = {
  library: { title: "The library", addSource: fromLibrary },
  ros: { title: "ROS 2", addSource: fromRos() },
  stock: { title: "ROS 2, by Fast DDS's shared memory", addSource: fromRos("DEFAULT") },
};

export async function rosImage(run) {
  sourceRos(33, { stockDiscovery: true });
  const robot = await bridge({
    id: "bench",
    state: mkdtempSync(join(run.folder, "robot-")),
    serve: { port: 0, rtc: false },
  });
  await using whole = new AsyncDisposableStack();
  whole.defer(() => robot.close());
  const isRobots = ({ command }) => /relay\.py|codec\/main/.test(command);
  const measured = { pid: process.pid, descendants: () => descendants(process.pid).filter(isRobots) };
  const seconds = run.seconds / 3;
  let runs = 0;

  const { at, print } = await compare(COLUMNS, { rounds: run.rounds }, async ({ addSource }, stack) => {
    const life = stack.adopt(new AbortController(), (life) => life.abort());
    const name = `camera_${++runs}`;
    const [arrivalsMs, delaysMs] = [[], []];
    // Each picture takes its time of sending as its capture time, which comes out again with its H.264.
    const marking = (camera) => ({
      ...camera,
      send(picture) {
        const { sentMs } = readMarks(picture.data);
        arrivalsMs.push(monotonicMs() - sentMs);
        camera.send(picture, sentMs);
      },
    });
    const addCamera = (_name, { source }) =>
      robot.addCamera(name, { source: (camera, signal) => source(marking(camera), signal) });
    await addSource({ addCamera }, stack, life.signal);
    const onFrame = ({ captureMs }) => delaysMs.push(monotonicMs() - captureMs);
    robot.tapCamera(name, { quality: "full", onFrame }, life.signal);
    // A way that loses every picture is a result too.
    await eventually(() => delaysMs[0].toFixed(), 12_000).catch(() => {});
    await sleep(WARM_UP_MS);

    arrivalsMs.length = delaysMs.length = 0;
    const cpu = cpuMeter(measured);
    await sleep(1000 * seconds);
    const [hz, encodedHz] = [arrivalsMs, delaysMs].map(({ length }) => [length / seconds]);
    return { cpu: [cpu()], hz, encodedHz, arrivalsMs: [...arrivalsMs], delaysMs: [...delaysMs] };
  });
  console.log(`net.core.rmem_max is ${readFileSync("/proc/sys/net/core/rmem_max", "utf8")}`);
  print([
    ["Pictures that arrive, Hz", "hz"],
    ["Pictures that are encoded, Hz", "encodedHz"],
    ["From sending to the bridge, ms", "arrivalsMs", [50, 95]],
    ["From sending to H.264, ms", "delaysMs", [50, 95]],
    ["Robot's CPU, % of a core", "cpu"],
  ]);
  const above = (row) => at("ros", row) - at("library", row);
  target(`Hz short of ${HZ}`, HZ - at("ros", "encodedHz"), 0.5);
  target("Delay above the library's at p50, ms", above("delaysMs"), 10);
  target("CPU above the library's, % of a core", above("cpu"), 10);
}
