/** Child processes for tests and benchmarks. Like browser.ts, command.ts and network.ts, it works outside jest too. */
import { execFile, spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { eventually } from "./eventually.ts";

const STOP_LIMIT_MS = 5000;

const cleanup = "expect" in globalThis ? await import("./cleanup.ts") : undefined;

/** Makes `close` run once: under jest after the test, elsewhere at the end of `await using`. */
export function owned(thing, close) {
  let closing;
  thing.close = () => {
    closing ??= Promise.resolve(close());
    return closing;
  };
  thing[Symbol.asyncDispose] = thing.close;
  cleanup?.defer(thing.close);
  return thing;
}

/** Runs a command to its end and gives what it printed. It rejects, with `stderr` and `code`, on a failure. */
export async function output([file, ...args], { input = "", ...options } = {}) {
  const running = promisify(execFile)(file, args, { maxBuffer: 64 << 20, ...options });
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout;
}

/** Empty once the process has ended. */
export function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

function status(pid) {
  const stat = procFile(pid, "stat");
  const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state, parent: Number(parent) };
}

export function isAlive(pid) {
  return /^[^ZX]/.test(status(pid).state);
}

/** A process's living children, theirs and so on, as `{ pid, command }`. */
export function descendants(root) {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const childrenOf = Map.groupBy(pids.map(Number), (pid) => status(pid).parent);
  const below = (pid) => (childrenOf.get(pid) ?? []).flatMap((child) => [child, ...below(child)]);
  return below(root)
    .filter(isAlive)
    .map((pid) => ({ pid, command: procFile(pid, "cmdline").replaceAll("\0", " ").trim() }));
}

/** Signals a process that may have ended. */
export function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/**
 * Starts a command, on a host of network.ts if `host` is given. `lines` and `log` gather its standard output and
 * error. Closing asks it to end, then kills it and all that it started. A `managed` one is the caller's to end.
 */
export function startProcess(command, { host, env, cwd, onLine, managed = false } = {}) {
  const [file, ...args] = [...(host?.prefix ?? []), ...command];
  const child = spawn(file, args, { cwd, env: { ...process.env, ...env } });
  const family = new Set();
  const started = {
    pid: child.pid,
    stdin: child.stdin,
    lines: [],
    log: "",
    /** `{ code, signal }`, once it has ended. */
    exit: undefined,
    descendants() {
      const found = started.exit ? [] : descendants(child.pid);
      for (const { pid } of found) family.add(pid);
      return found;
    },
    /** Signals this process alone. */
    kill(name = "SIGKILL") {
      started.descendants();
      child.kill(name);
    },
    /** Like `eventually`, but it fails at once, with the log, when the process has ended. */
    async until(check, limitMs = 60_000) {
      const attempt = async () => {
        const { exit } = started;
        try {
          return { result: await check() };
        } catch (error) {
          if (exit) return { error: new Error(`it ended with ${exit.code ?? exit.signal}`) };
          throw error;
        }
      };
      const { result, error } = await eventually(attempt, limitMs).catch((error) => ({ error }));
      if (error) throw new Error(`${command.join(" ")}: ${error.message}\n${started.log}`);
      return result;
    },
  };
  createInterface({ input: child.stdout }).on("line", (line) => {
    started.lines.push(line);
    onLine?.(line);
  });
  child.stderr.setEncoding("utf8").on("data", (text) => {
    started.log += text;
    if (process.env.REINS_LOG === "debug") process.stderr.write(text);
  });
  child.on("error", (error) => {
    started.log += error.message;
  });
  started.exited = new Promise((resolve) => {
    const end = (code, signal) => {
      started.exit ??= { code, signal };
      resolve(started.exit);
    };
    // A child that outlives it holds the pipes open, so "close" may never come.
    child.on("close", end).on("exit", (code, signal) => setTimeout(end, 200, code, signal).unref());
  });

  const end = async () => {
    started.kill("SIGTERM");
    child.kill("SIGCONT");
    const limit = setTimeout(() => started.kill(), STOP_LIMIT_MS);
    await started.exited;
    clearTimeout(limit);
    for (const pid of family) signal(pid, "SIGKILL");
  };
  return managed ? Object.assign(started, { [Symbol.asyncDispose]: end }) : owned(started, end);
}

/** For a process of `descendants`. The shell that ends a codec process with its parent has that path in its command too. */
export const isCodec = ({ command }) =>
  command.startsWith(process.execPath) && command.includes("codec/main");
