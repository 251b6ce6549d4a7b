import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "@jest/globals";
import { Relay } from "../../robot/adapters/ros2/relay.ts";
import { subscribe } from "../../robot/adapters/ros2/subscribe.ts";
import { defer, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, signal } from "../support/process.ts";
import { PICTURE, readMarks, startCamera } from "./camera.ts";
import { keptLog, sourceRos } from "./ros.ts";

/** Below this limit of the system's, no subscriber can hold a picture. */
const hasLargeSockets = Number(readFileSync("/proc/sys/net/core/rmem_max", "utf8")) >= 2 << 20;

const seen = [];
const memories = new Set();
let camera;
let asked = 0;

const ask = (count) => {
  asked += count;
  camera.stdin.write("\n".repeat(count));
};
const isPublished = () => camera.until(() => expect(camera.lines).toHaveLength(asked));
const newestComes = (limitMs?) => eventually(() => expect(seen.at(-1)?.number).toBe(asked - 1), limitMs);

/** Asks for pictures, one at a time, until one comes. Best effort loses those from before a match. */
const oneComes = () =>
  eventually(async () => {
    ask(1);
    await isPublished();
    await newestComes(300);
  }, 50_000);

beforeAll(async () => {
  sourceRos(42);
  camera = startCamera(10, "--on-demand");
  const life = new AbortController();
  const relay = new Relay({ log: keptLog(), signal: life.signal }, {});
  defer(() => {
    life.abort();
    return relay.ended;
  });
  const reader = ({ decode }) => ({
    depth: 10,
    borrows: true,
    take(bytes) {
      const { data } = decode(bytes);
      seen.push({ ...readMarks(data), bytes: data.length });
      memories.add(bytes.buffer);
    },
  });
  subscribe(relay, { topic: "/image", reader }, testSignal());
  await oneComes();
}, 60_000);

const bytes = 3 * PICTURE.width * PICTURE.height;

(hasLargeSockets ? test : test.skip)(
  "a best-effort 720p picture that is published while the helper gets no processor time is not lost",
  async () => {
    const { pid } = descendants(process.pid).find(({ command }) => command.includes("relay.py"));
    signal(pid, "SIGSTOP");
    ask(1);
    await isPublished().finally(() => signal(pid, "SIGCONT"));
    await newestComes();
  },
);

test("pictures come whole through shared memory, and also when the bridge is too far behind for that", async () => {
  memories.clear();
  for (let count = 0; count < 5; count++) await oneComes();
  expect(memories.size).toBe(1);
  await eventually(async () => {
    ask(7);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
    await oneComes();
    expect(memories.size).toBeGreaterThan(1);
  });
  expect(seen).toMatchObject(seen.map(({ number }) => ({ bytes, lastByte: number % 256 })));
  expect(new Set(seen.map(({ number }) => number)).size).toBe(seen.length);
});
