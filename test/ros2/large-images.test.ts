import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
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
beforeAll(async () => {
  sourceRos(42);
  startCamera(4);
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
  await eventually(() => expect(seen).not.toEqual([]), 50_000);
}, 60_000);

const more = (count) => {
  const wanted = seen.length + count;
  return eventually(() => expect(seen.length).toBeGreaterThanOrEqual(wanted), 30_000);
};
const bytes = 3 * PICTURE.width * PICTURE.height;
const inTurn = (pictures) =>
  pictures.map((_, index) => pictures[0].number + index).map((number) => ({ number }));

(hasLargeSockets ? test : test.skip)(
  "a best-effort 720p picture that is published while the helper gets no processor time is not lost",
  async () => {
    const { pid } = descendants(process.pid).find(({ command }) => command.includes("relay.py"));
    await more(1);
    const from = seen.length - 1;
    signal(pid, "SIGSTOP");
    await sleep(300);
    signal(pid, "SIGCONT");
    await more(3);
    expect(seen.slice(from)).toMatchObject(inTurn(seen.slice(from)));
  },
);

test("pictures come whole through shared memory, and also when the bridge is too far behind for that", async () => {
  await more(5);
  expect(memories.size).toBe(1);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1600);
  await more(7);
  expect(seen).toMatchObject(seen.map(({ number }) => ({ bytes, lastByte: number % 256 })));
  expect(new Set(seen.map(({ number }) => number)).size).toBe(seen.length);
});
