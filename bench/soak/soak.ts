/** Looks for cost that grows with history: the same uses at the same pace, and their last third against their middle third. */
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import { seeVideo, signIn as signInPage, startBrowser } from "../../test/support/browser.ts";
import { startReins } from "../../test/support/command.ts";
import { eventually } from "../../test/support/eventually.ts";
import { output, signal } from "../../test/support/process.ts";
import { unlessAborted } from "../../util/async/lifetime.ts";
import { signIn } from "../../web/sdk/index.ts";
import { writeKeys } from "../hub.ts";
import { alone, cpuMeter, demoProcesses, memoryMb } from "../meters.ts";
import { markdownTable, percentile, target } from "../report.ts";
import { USES } from "./uses.ts";

const ROUND_MS = 6000;
const ROUNDS_PER_SAMPLE = 10;
const USE_LIMIT_MS = 30_000;
/** For what is counted. Times vary with the machine, and are only shown. */
const MAX_GROWTH = 1.1;
const COUNTED = /alive|memory|open files|threads|nodes|listeners|metrics/;

async function startScene({ folder }, stack) {
  const state = mkdtempSync(join(folder, "soak-"));
  const roles = {
    admin: { role: "admin" },
    driver: { role: "driver" },
    arm: { role: "robot", robots: ["arm"] },
  };
  const keys = writeKeys(state, roles);
  const probe = join(import.meta.dirname, "heap-probe.ts");
  const env = { NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --import ${probe}`, SOAK_FOLDER: folder };
  const metricsPort = await getPort();
  const flags = [
    "--picture",
    "320x180@10",
    "--record",
    join(state, "box"),
    "--private-port",
    `${metricsPort}`,
  ];
  const demo = stack.use(await startReins(["demo", ...flags], { state, env }));
  const { url, pin } = demo;
  const armFlags = ["--robot", "arm", "--id", "arm", "--picture", "320x180@10", "--hub", url];
  const arm = stack.use(await startReins(["demo", ...armFlags], { env: { ...env, REINS_KEY: keys.arm } }));

  const browser = stack.use(await startBrowser());
  const pages = {};
  for (const name of ["visitor", "cockpit"]) {
    pages[name] = await browser.open(`${url}/#robot=sim`);
    await signInPage(pages[name], pin);
    await seeVideo(pages[name]);
  }
  for (const name of ["desk", "operator"]) {
    pages[name] = await browser.open(url);
    await pages[name].getByRole("button", { name: /key/i }).click();
    await pages[name].getByLabel(/key/i).fill(keys.admin);
    await pages[name].getByRole("button", { name: "Connect", exact: true }).click();
  }

  const processes = { ...demoProcesses(demo), "Arm's bridge": demoProcesses(arm).Bridge };
  const admin = await signIn({ url, key: keys.admin });
  return { url, pin, keys, admin, folder, state, metricsPort, pages, processes };
}

async function aliveMb(pid, folder) {
  const file = join(folder, `heap-${pid}`);
  rmSync(file, { force: true });
  signal(pid, "SIGUSR2");
  return eventually(() => JSON.parse(readFileSync(file, "utf8")));
}

async function sample({ folder, state, metricsPort, pages, processes }, note) {
  for (const [name, pid] of Object.entries(processes)) {
    if (name !== "LiveKit") note(`${name}: alive, MB`, await aliveMb(pid, folder));
    note(`${name}: memory, MB`, memoryMb(alone(pid)));
    note(`${name}: open files`, readdirSync(`/proc/${pid}/fd`).length);
    note(`${name}: threads`, readdirSync(`/proc/${pid}/task`).length);
  }
  for (const name of ["cockpit", "desk"]) {
    const session = await pages[name].context().newCDPSession(pages[name]);
    await session.send("HeapProfiler.collectGarbage");
    const { nodes, jsEventListeners } = await session.send("Memory.getDOMCounters");
    note(`The open ${name}: alive, MB`, (await session.send("Runtime.getHeapUsage")).usedSize / 1e6);
    note(`The open ${name}: nodes`, nodes);
    note(`The open ${name}: listeners`, jsEventListeners);
    await session.detach();
  }
  const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  note("Lines of metrics", metrics.split("\n").length);
  note(
    "State folder, without recordings, KB",
    Number.parseInt(await output(["du", "-sk", "--exclude=box", state]), 10),
  );
}

/** Returns the failures. */
async function runRound(scene, round, note) {
  const failures = [];
  for (const [title, [use, roundsApart]] of Object.entries(USES)) {
    if (round % roundsApart !== 0) continue;
    await using stack = new AsyncDisposableStack();
    const fromMs = performance.now();
    await unlessAborted(use({ ...scene, round, stack }), AbortSignal.timeout(USE_LIMIT_MS)).then(
      () => note(`${title}, ms`, performance.now() - fromMs),
      (error) => failures.push(`Round ${round}, ${title}: ${error.message}`),
    );
  }
  return failures;
}

export async function soak(run) {
  await using stack = new AsyncDisposableStack();
  const scene = await startScene(run, stack);
  const rounds = Math.max((run.minutes * 60_000) / ROUND_MS, 3 * ROUNDS_PER_SAMPLE);
  const thirds = new Map<string, number[][]>();
  const startMeters = () =>
    Object.entries(scene.processes).map(([name, pid]) => [name, cpuMeter(alone(pid))]);
  const fromMs = performance.now();
  let meters = startMeters();
  let failed = 0;
  for (let round = 0; round < rounds; round++) {
    const note = (title, value) => {
      if (!thirds.has(title)) thirds.set(title, [[], [], []]);
      thirds.get(title)[Math.floor((3 * round) / rounds)].push(value);
    };
    for (const failure of await runRound(scene, round, note)) console.log(`${++failed}. ${failure}`);
    await sleep(Math.max(fromMs + (round + 1) * ROUND_MS - performance.now(), 0));
    if ((round + 1) % ROUNDS_PER_SAMPLE !== 0) continue;
    for (const [name, cpu] of meters) note(`${name}: CPU, % of a core`, cpu());
    await sample(scene, note);
    const memory = [...thirds].filter(([title]) => title.includes("memory"));
    const latest = memory.map(([title, parts]) => `${title} ${parts.flat().at(-1).toFixed(1)}`);
    console.error(`round ${round + 1} of ${rounds}: ${latest.join(" | ")}`);
    meters = startMeters();
  }

  const medians = [...thirds].map(([title, parts]) => [title, ...parts.map((part) => percentile(part, 50))]);
  const rows = medians.map(([title, ...values]) => [title, ...values.map((value) => value?.toFixed(1))]);
  console.log(`${rounds} rounds in ${((performance.now() - fromMs) / 60_000).toFixed(0)} min\n`);
  console.log(markdownTable([["Median", "First third", "Middle third", "Last third"], ...rows]));
  target("Uses that failed", failed, 0);
  for (const [title, , middle, last] of medians.filter(([title]) => COUNTED.test(title)))
    target(`${title}, last third against middle`, last / middle, MAX_GROWTH);
}
