/** What a hub spends on each robot at two sizes of fleet, and whether its memory stays flat while they come and go. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import getPort from "get-port";
import { startReins } from "../../test/support/command.ts";
import { startProcess } from "../../test/support/process.ts";
import { writeKeys } from "../hub.ts";

const VIEWERS_PER_ROBOT = 2;
/** Every robot and every viewer leaves and joins again this often. */
const STAY_S = 600;
const WARM_UP_S = 15;

const { values } = parseArgs({
  options: { robots: { type: "string", default: "500" }, minutes: { type: "string", default: "30" } },
});

function fleetOf(size, state) {
  const entries = {};
  const member = (name, role, id) => {
    entries[name] = { role, robots: [id] };
    return { id, name };
  };
  const robots = Array.from({ length: size }, (_, index) => member(`r${index}`, "robot", `r${index}`));
  const viewers = robots.flatMap(({ id }) =>
    Array.from({ length: VIEWERS_PER_ROBOT }, (_, index) => member(`${id}-viewer${index}`, "viewer", id)),
  );
  const keys = writeKeys(state, entries);
  const withKey = ({ id, name }) => ({ id, key: keys[name] });
  return { robots: robots.map(withKey), viewers: viewers.map(withKey) };
}

async function startCrowd(plan) {
  const crowd = startProcess([process.execPath, join(import.meta.dirname, "crowd.ts")], {
    env: { REINS_LOG: "error" },
  });
  const ask = (order) => {
    const seen = crowd.lines.length;
    crowd.stdin.write(`${JSON.stringify(order)}\n`);
    return crowd.until(() => JSON.parse(crowd.lines[seen]), 300_000);
  };
  await ask({ ...plan, churnPerSecond: plan.members.length / STAY_S });
  return Object.assign(crowd, { tally: () => ask("tally") });
}

async function measure(size, minutes) {
  const state = mkdtempSync(join(tmpdir(), "reins-fleet-"));
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => rmSync(state, { recursive: true, force: true }));
  const fleet = fleetOf(size, state);
  const privatePort = await getPort();
  const hub = cleanup.use(
    await startReins(["hub", "--no-rtc", "--private-port", `${privatePort}`], { state }),
  );
  const robots = cleanup.use(
    await startCrowd({ side: "robots", url: hub.url, state, members: fleet.robots }),
  );
  const viewers = cleanup.use(await startCrowd({ side: "viewers", url: hub.url, members: fleet.viewers }));

  const sample = async () => {
    const [sent, got] = await Promise.all([robots.tally(), viewers.tally()]);
    const text = await (await fetch(`http://127.0.0.1:${privatePort}/metrics`)).text();
    const metric = (name) => Number(new RegExp(`^${name} (.*)$`, "m").exec(text)[1]);
    const memoryMb = metric("process_resident_memory_bytes") / 1e6;
    return { sent, got, atS: performance.now() / 1000, cpuS: metric("process_cpu_seconds_total"), memoryMb };
  };
  await sleep(WARM_UP_S * 1000);
  let last = await sample();
  const rows = [];
  for (let minute = 1; minute <= Math.ceil(minutes); minute++) {
    await sleep(Math.min(minutes, 1) * 60_000);
    const next = await sample();
    const delays = next.got.delaysMs.sort((a, b) => a - b);
    const row = {
      robots: size,
      minute,
      "hub cpu %": (100 * (next.cpuS - last.cpuS)) / (next.atS - last.atS),
      "memory MB": next.memoryMb,
      "sent /s": next.sent.frames / (next.atS - last.atS),
      "delivered %": (100 * next.got.frames) / VIEWERS_PER_ROBOT / next.sent.frames,
      "p50 ms": delays[Math.floor(delays.length * 0.5)],
      "p95 ms": delays[Math.floor(delays.length * 0.95)],
      rejoined: next.sent.rejoined + next.got.rejoined,
    };
    console.log(
      Object.entries(row)
        .map(([name, value]) => `${name} ${Number(value?.toFixed(1))}`)
        .join(" | "),
    );
    rows.push(row);
    last = next;
  }
  return rows;
}

const mean = (rows, name) => rows.reduce((sum, row) => sum + row[name], 0) / rows.length;
const size = Number(values.robots);
const small = await measure(size / 10, Math.min(Number(values.minutes), 1));
const large = await measure(size, Number(values.minutes));
const third = Math.ceil(large.length / 3);
const perRobot = (name) => (mean(large, name) / 10 / mean(small, name)).toFixed(2);
const growth =
  mean(large.slice(-third), "memory MB") / mean(large.slice(-2 * third).slice(0, third), "memory MB");
console.log(
  `For each robot, ${size} against ${size / 10}: CPU ${perRobot("hub cpu %")}, memory ${perRobot("memory MB")}`,
);
console.log(`Memory in the last third against the middle third: ${growth.toFixed(2)}`);
