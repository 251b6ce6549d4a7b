/** What a process of test/support/process.ts uses, with all its children. */
import { readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { monotonicMs } from "../util/clock.ts";

const TICK_MS = 10;

const family = (run) => [run.pid, ...run.descendants().map(({ pid }) => pid)];

/** Undefined for a process or a thread that has just ended. */
function proc(read) {
  try {
    return read();
  } catch {}
}

/** Living threads to the nanosecond, and children that have ended to the tick. */
function cpuMs(pid) {
  const threads = readdirSync(`/proc/${pid}/task`).map(
    (id) =>
      proc(() => Number.parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8"), 10) / 1e6) ?? 0,
  );
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return sum(threads) + TICK_MS * (Number(stat[13]) + Number(stat[14]));
}

export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** Returns what gives the percentage of a core since this call. */
export function cpuMeter(run) {
  const read = () => sum(family(run).map((pid) => proc(() => cpuMs(pid)) ?? 0));
  const [usedMs, fromMs] = [read(), monotonicMs()];
  return () => (100 * (read() - usedMs)) / (monotonicMs() - fromMs);
}

/** Returns what gives the percentage of all cores that was in use since this call, by anyone. */
export function machineMeter() {
  const read = () => sum(cpus().map(({ times }) => times.idle)) / cpus().length;
  const [idleMs, fromMs] = [read(), monotonicMs()];
  return () => 100 - (100 * (read() - idleMs)) / (monotonicMs() - fromMs);
}

/** Proportional size, in which pages that processes share count once. */
export function memoryMb(run) {
  const pss = (pid) => Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]);
  return (sum(family(run).map(pss)) * 1024) / 1e6;
}

/** Returns what gives the Mbit/s that a host of test/support/network.ts has sent since this call. */
export function uplinkMeter(host) {
  const read = () =>
    Number(/eth0:(?:\s*\d+){8}\s+(\d+)/.exec(readFileSync(`/proc/${host.pid}/net/dev`, "utf8"))[1]);
  const [bytes, fromMs] = [read(), monotonicMs()];
  return () => (8 * (read() - bytes)) / (monotonicMs() - fromMs) / 1000;
}

/** One process, for a meter that would otherwise count its children too. */
export const alone = (pid) => ({ pid, descendants: () => [] });

/** The ids of a simulator's processes. One on another's hub has no hub and no LiveKit. */
export function demoProcesses(demo) {
  const child = (pattern) => demo.descendants().find(({ command }) => pattern.test(command))?.pid;
  return {
    Supervisor: demo.pid,
    Bridge: child(/sim\/(arm\/)?main/),
    Hub: child(/own-hub/),
    LiveKit: child(/^\S*(livekit-server|\/server)$/),
  };
}
