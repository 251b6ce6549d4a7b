/** Every feature through every interface, on a small and a large hub, each as a ratio to a bare echo. */
import { setTimeout as sleep } from "node:timers/promises";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { startProcess } from "../../test/support/process.ts";
import { markdownTable, percentile } from "../report.ts";
import { cockpit } from "./cockpit.ts";
import { COMMAND_FEATURES, command } from "./command.ts";
import { featuresFor, MOVE_MS, ROBOT, SIZES } from "./features.ts";
import { grpc } from "./grpc.ts";
import { jsonRpc } from "./json-rpc.ts";
import { mcp } from "./mcp.ts";
import { here, startSite } from "./site.ts";
import { inProcess } from "./timing.ts";
import { webSdk } from "./web-sdk.ts";

/** For each of --rounds, a cell has this many calls or this much time, after one call that warms up. */
const ROUND = { calls: 3, ms: 70 };
/** A first call that takes this long is the cell's only one. */
const SLOW_MS = 1500;
const WORST_SHOWN = 12;

function python({ facts }, stack) {
  const argument = JSON.stringify({ ...facts, id: ROBOT, moveMs: MOVE_MS });
  return inProcess(stack.use(startProcess([PACKAGE_PYTHON, here("with_python.py"), argument])));
}

const INTERFACES = {
  grpc,
  "json-rpc": jsonRpc,
  mcp,
  python,
  "web-sdk": webSdk,
  cockpit,
  library: ({ robot }) => inProcess(robot),
  command,
};

async function medianMs(call, isRight, { rounds, restMs = 0, maxCalls = ROUND.calls * rounds }) {
  async function timed() {
    const { ms, answer } = await call();
    if (!isRight(answer)) throw new Error(`it answered ${JSON.stringify(answer)}`);
    await sleep(restMs);
    return ms;
  }
  const firstMs = await timed();
  if (firstMs > SLOW_MS) return firstMs;
  const [times, endMs] = [[], performance.now() + ROUND.ms * rounds];
  do times.push(await timed());
  while (times.length < maxCalls && performance.now() < endMs);
  return percentile(times, 50);
}

async function measure({ time }, feature, { answer, echo, ...pacing }, rounds) {
  const isAnswer = (given) => given === answer;
  const isEcho = (bytes) => bytes === undefined || (echo.jpeg ? bytes > 0 : bytes === echo.down);
  const ms = await medianMs(() => time(feature), isAnswer, { rounds, ...pacing });
  const baselineMs = await medianMs(() => time("echo", echo), isEcho, { rounds });
  return { ms, baselineMs, ratio: ms / baselineMs };
}

const rounded = (value) => value.toFixed(value < 10 ? 1 : 0);

function print(cells, features) {
  const columns = [...new Set(cells.map(({ via }) => via))];
  const text = ({ ms, ratio }) => (ms === undefined ? "FAILED" : `${rounded(ms)} (${rounded(ratio)}×)`);
  const rows = features.flatMap((feature) =>
    Object.keys(SIZES).flatMap((size) => {
      const row = cells.filter((cell) => cell.feature === feature && cell.size === size);
      const cellOf = (via) => row.filter((cell) => cell.via === via).map(text)[0] ?? "";
      return row.length > 0 ? [[`${feature}, ${size}`, ...columns.map(cellOf)]] : [];
    }),
  );
  console.log(markdownTable([["ms (ratio)", ...columns], ...rows]));
  const orders = {
    ratio: ({ ratio }) => ratio,
    "time over the baseline": ({ ms, baselineMs }) => ms - baselineMs,
  };
  for (const [title, rank] of Object.entries(orders)) {
    const worst = cells.filter(({ ms }) => ms !== undefined).sort((a, b) => rank(b) - rank(a));
    const lines = worst
      .slice(0, WORST_SHOWN)
      .map(({ feature, size, via, ms, baselineMs, ratio }) => [
        `${feature}, ${size}, ${via}`,
        ...[ms, baselineMs, ratio].map(rounded),
      ]);
    console.log(markdownTable([[`Worst by ${title}`, "ms", "Baseline, ms", "Ratio"], ...lines]));
  }
}

export async function interfaces({ folder, rounds, only = [] }) {
  const features = Object.keys({ ...featuresFor(SIZES.small, {}), ...COMMAND_FEATURES });
  const kinds = [Object.keys(SIZES), Object.keys(INTERFACES), features];
  const unknown = only.find((name) => !kinds.flat().includes(name));
  if (unknown) throw new Error(`"${unknown}" is none of: ${kinds.flat().join(", ")}`);
  const [sizes, vias, wanted] = kinds.map((names) =>
    names.some((name) => only.includes(name)) ? names.filter((name) => only.includes(name)) : names,
  );

  const cells = [];
  for (const size of sizes) {
    await using siteStack = new AsyncDisposableStack();
    const site = await startSite(SIZES[size], folder, siteStack);
    const rows = { ...featuresFor(SIZES[size], site.facts), ...COMMAND_FEATURES };
    for (const via of vias) {
      console.error(`${size}: ${via}`);
      await using stack = new AsyncDisposableStack();
      const opened = await INTERFACES[via](site, stack);
      for (const feature of wanted.filter((name) => opened.features.includes(name))) {
        const result = await measure(opened, feature, rows[feature], rounds).catch((error) => {
          console.error(`${feature}, ${size}, ${via}: ${error.message}`);
          process.exitCode = 1;
        });
        cells.push({ feature, size, via, ...result });
      }
    }
  }
  print(cells, features);
}
