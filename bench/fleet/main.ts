/** What a hub spends on a fleet, beside a bare relay, and whether its memory stays flat while they come and go. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startReins } from "../../test/support/command.ts";
import { startProcess } from "../../test/support/process.ts";
import { writeKeys } from "../hub.ts";
import { cpuMeter, machineMeter, memoryMb } from "../meters.ts";
import { percentile, target } from "../report.ts";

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

async function startBareRelay() {
  const relay = startProcess([process.execPath, join(import.meta.dirname, "bare-relay.ts")]);
  return Object.assign(relay, { url: await relay.until(() => JSON.parse(relay.lines[0])) });
}

async function measure({ size, minutes, bare = false }) {
  const state = mkdtempSync(join(tmpdir(), "reins-fleet-"));
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => rmSync(state, { recursive: true, force: true }));
  const fleet = fleetOf(size, state);
  const hub = cleanup.use(await (bare ? startBareRelay() : startReins(["hub", "--no-rtc"], { state })));
  const plan = { bare, url: hub.url, state };
  const robots = cleanup.use(await startCrowd({ ...plan, side: "robots", members: fleet.robots }));
  const viewers = cleanup.use(await startCrowd({ ...plan, side: "viewers", members: fleet.viewers }));

  const tallies = () => Promise.all([robots.tally(), viewers.tally()]);
  await sleep(bare ? 2000 : WARM_UP_S * 1000);
  await tallies();
  console.log(`\n${bare ? "A bare relay" : "Reins"}`);
  const rows = [];
  for (let minute = 1; minute <= Math.ceil(minutes); minute++) {
    const [cpu, robotsCpu, viewersCpu, machine] = [...[hub, robots, viewers].map(cpuMeter), machineMeter()];
    await sleep(Math.min(minutes, 1) * 60_000);
    const [sent, got] = await tallies();
    const row = {
      robots: size,
      minute,
      "hub cpu %": cpu(),
      "robots' cpu %": robotsCpu(),
      "viewers' cpu %": viewersCpu(),
      "machine busy %": machine(),
      "memory MB": memoryMb(hub),
      "delivered %": (100 * got.frames) / VIEWERS_PER_ROBOT / sent.frames,
      "p50 ms": percentile(got.delaysMs, 50),
      "p95 ms": percentile(got.delaysMs, 95),
      rejoined: sent.rejoined + got.rejoined,
    };
    console.log(
      Object.entries(row)
        .map(([name, value]) => `${name} ${Number(value?.toFixed(1))}`)
        .join(" | "),
    );
    rows.push(row);
  }
  return rows;
}

const mean = (rows, name) => rows.reduce((sum, row) => sum + row[name], 0) / rows.length;
const [size, minutes] = [Number(values.robots), Number(values.minutes)];
const bare = await measure({ size, minutes: Math.min(minutes, 1), bare: true });
const small = await measure({ size: size / 10, minutes: Math.min(minutes, 1) });
const large = await measure({ size, minutes });
const third = Math.ceil(large.length / 3);
const against = (other, name, times = 1) => (mean(large, name) / times / mean(other, name)).toFixed(2);
const growth =
  mean(large.slice(-third), "memory MB") / mean(large.slice(-2 * third).slice(0, third), "memory MB");
console.log(`\nAgainst the bare relay: CPU ${against(bare, "hub cpu %")}, p95 ${against(bare, "p95 ms")}`);
console.log(
  `For each robot, ${size} against ${size / 10}: CPU ${against(small, "hub cpu %", 10)}, memory ${against(small, "memory MB", 10)}`,
);
console.log(`Memory in the last third against the middle third: ${growth.toFixed(2)}`);
target("Hub's CPU, % of a core", mean(large, "hub cpu %"), 40);
target("Hub's memory, MB", mean(large, "memory MB"), 700);
target("Delay at p95, ms", mean(large, "p95 ms"), 20);
