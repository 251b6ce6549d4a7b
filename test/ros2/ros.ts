import { join } from "node:path";
import { expect } from "@jest/globals";
import { openRos2Adapter } from "../../robot/adapters/ros2/adapter.ts";
import { defer, testSignal } from "../support/cleanup.ts";
import { startProcess } from "../support/process.ts";

export { sourceRos } from "./environment.ts";

/** node.py. Each order takes a name, a type, a message and options, and resolves once it is carried out. */
export function startNode(name = "puppet") {
  const reports = [];
  const onLine = (line) => line.startsWith("{") && reports.push(JSON.parse(line));
  const node = startProcess(
    ["python3", "-B", join(import.meta.dirname, "node.py"), "--ros-args", "-r", `__node:=${name}`],
    { onLine },
  );
  const heard = (name) => reports.filter((each) => each.name === name).map(({ value }) => value);
  let lastId = 0;
  const order = (op) => (name?, type?, message?, options?) => {
    const id = ++lastId;
    const exact = (_key, value) =>
      typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))
        ? String(value)
        : value;
    node.stdin.write(
      `${JSON.stringify({ op, id, name, type, message: message ?? {}, ...options }, exact)}\n`,
    );
    return node.until(() => expect(heard("done")).toContain(id));
  };
  return {
    pid: node.pid,
    ...Object.fromEntries(
      ["publish", "change", "serve", "call", "act", "send", "feedback", "finish", "clear"].map((op) => [
        op,
        order(op),
      ]),
    ),
    subscribe: (name, type, options?) => order("subscribe")(name, type, {}, options),
    reports,
    until: node.until,
    heard,
    /** Waits until the newest report under the name matches. */
    hears: (name, expected) =>
      node.until(() => expect(heard(name).slice(-1)).toMatchObject([expected]), 20_000),
  };
}

/** A log that keeps its warnings and errors. */
export function keptLog() {
  const lines = [];
  const keep = (line) => lines.push(line);
  return {
    lines,
    error: keep,
    warn: keep,
    debug: (line) => process.env.REINS_LOG === "debug" && console.error(line),
  };
}

export async function openAdapter(options = {}) {
  const log = keptLog();
  const adapter = await openRos2Adapter({ log, signal: testSignal() }, options);
  defer(() => adapter.close());
  return { ...adapter, log };
}

export const bytes = (data) => ({ hex: Buffer.from(data).toString("hex") });
export const turned = (yaw) => ({ z: Math.sin(yaw / 2), w: Math.cos(yaw / 2) });
