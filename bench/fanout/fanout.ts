/** Channels to many viewers. They all run in this process, on the WebSocket that the SDK uses. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startProcess } from "../../test/support/process.ts";
import { monotonicMs } from "../../util/clock.ts";
import { connect } from "../../web/sdk/index.ts";
import { startBenchHub } from "../hub.ts";
import { cpuMeter, uplinkMeter } from "../meters.ts";
import { compare, target } from "../report.ts";

const WARM_UP_MS = 4000;
const here = (file) => join(import.meta.dirname, file);

async function reins(scene, { bytes, hz, channels = 1, viewers }, onDelay) {
  const { stack, host, folder } = scene;
  const { hub, url, key, robotKey } = await startBenchHub(scene, ["--no-rtc"]);
  const command = [process.execPath, here("robot.ts"), url, folder, bytes, hz, channels].map(String);
  const robot = stack.use(startProcess(command, { host, env: { REINS_KEY: robotKey } }));
  await robot.until(() => robot.lines[0].length);
  for (let count = 0; count < viewers; count++) {
    const page = stack.adopt(await connect({ url, key }), (opened) => opened.close());
    for (let index = 0; index < channels; index++)
      page.channels.subscribe(`c${index}`, ({ captureMs }) => onDelay(monotonicMs() - captureMs));
  }
  return { robot, hub };
}

async function foxglove({ stack, host }, { bytes, hz, viewers }, onDelay) {
  const command = [process.env.REINS_TEST_PYTHON, here("foxglove_robot.py"), bytes, hz].map(String);
  const robot = stack.use(startProcess(command, { host }));
  const port = await robot.until(() => JSON.parse(robot.lines[0]));
  for (let count = 0; count < viewers; count++) {
    const socket = stack.adopt(new WebSocket(`ws://${host.address}:${port}`, "foxglove.sdk.v1"), (opened) =>
      opened.close(),
    );
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      if (typeof data !== "string")
        return onDelay(monotonicMs() - Number(new DataView(data).getBigUint64(5, true)) / 1e6);
      const { op, channels } = JSON.parse(data);
      if (op === "advertise")
        socket.send(
          JSON.stringify({ op: "subscribe", subscriptions: [{ id: 1, channelId: channels[0].id }] }),
        );
    };
  }
  return { robot };
}

async function measure(columns, run, host) {
  const result = await compare(columns, run, async ({ start, load }, stack) => {
    let delayMs = [];
    const { robot, hub } = await start({ ...run, stack, host }, load, (ms) => delayMs.push(ms));
    await sleep(WARM_UP_MS);
    delayMs = [];
    const [robotCpu, hubCpu, uplink] = [cpuMeter(robot), hub && cpuMeter(hub), uplinkMeter(host)];
    await sleep(run.seconds * 1000);
    const hz = delayMs.length / run.seconds / load.viewers / (load.channels ?? 1);
    return {
      delayMs: [...delayMs],
      hz: [hz],
      robotCpu: [robotCpu()],
      hubCpu: hub ? [hubCpu()] : [],
      megabits: [uplink()],
    };
  });
  result.print([
    ["Delay, ms", "delayMs", [50, 95]],
    ["Frames a second, for a viewer and a channel", "hz"],
    ["Robot's CPU, % of a core", "robotCpu"],
    ["Robot's uplink, Mbit/s", "megabits"],
    ["Hub's CPU, % of a core", "hubCpu"],
  ]);
  return result;
}

export async function channels(run) {
  const [large, small] = [
    { bytes: 100_000, hz: 30, viewers: 20 },
    { bytes: 200, hz: 100, viewers: 20 },
  ];
  const columns = {
    large: { title: "Reins, 100 KB at 30 Hz", start: reins, load: large },
    "large-foxglove": { title: "Foxglove, the same", start: foxglove, load: large },
    small: { title: "Reins, 200 bytes at 100 Hz", start: reins, load: small },
    "small-foxglove": { title: "Foxglove, the same", start: foxglove, load: small },
  };
  const { at } = await measure(columns, run, await run.network.addHost("channel-robot"));
  for (const name of ["large", "small"]) {
    const [{ title }, other] = [columns[name], `${name}-foxglove`];
    target(`${title}: delay at p50, ms over Foxglove`, at(name, "delayMs") - at(other, "delayMs"), 2);
    if (name === "large")
      target(
        `${title}: delay at p95, against Foxglove`,
        at(name, "delayMs", 95) / at(other, "delayMs", 95),
        2,
      );
    target(`${title}: robot's CPU, against Foxglove`, at(name, "robotCpu") / at(other, "robotCpu"), 1);
  }
}

export async function scale(run) {
  const column = (channels, viewers) => ({
    title: `${channels} channels, ${viewers} viewers`,
    start: reins,
    load: { bytes: 200, hz: 10, channels, viewers },
  });
  const columns = { usual: column(10, 5), channels: column(100, 5), viewers: column(10, 50) };
  const { at } = await measure(columns, run, await run.network.addHost("busy-robot"));
  for (const name of ["channels", "viewers"]) {
    for (const [whose, row] of Object.entries({ robot: "robotCpu", hub: "hubCpu" }))
      target(`Ten times the ${name}: the ${whose}'s CPU for each`, at(name, row) / 10 / at("usual", row), 1);
  }
}
