import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { runPython } from "../../test/robots/python.ts";
import { defer, tempFolder } from "../../test/support/cleanup.ts";
import { eventually } from "../../test/support/eventually.ts";
import { openRecording } from "../replay/open.ts";
import { BlackBox } from "./black-box.ts";
import { repairTornSegment, Segment } from "./segment.ts";

const topic = { name: "/count", messageEncoding: "json" };
const json = (value) => Buffer.from(JSON.stringify(value));
const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));
const valuesIn = async (...files) => (await runPython("read_mcap.py", ...files)).map(([, , value]) => value);

async function openBox(folder, maxBytes = 2 ** 20) {
  const errors = [];
  const box = await BlackBox.open({
    folder,
    name: "rover",
    maxBytes,
    log: { error: (line) => errors.push(line) },
  });
  defer(() => box.close());
  return Object.assign(box, { errors });
}

test("a file that was never closed opens in the mcap package", async () => {
  const folder = tempFolder();
  const box = await openBox(folder);
  box.write(topic, json(1), true);
  box.write(topic, json(2), true);
  await eventually(async () => expect(await valuesIn(...filesIn(folder))).toEqual([1, 2]));
});

test("stays within its size over restarts, keeps the newest, and leaves other files alone", async () => {
  const folder = tempFolder();
  const others = ["notes.mcap", "rover-2-000001.mcap"].map((name) => join(folder, name));
  for (const path of others) writeFileSync(path, "mine");
  for (let run = 0; run < 3; run++) {
    const box = await openBox(folder, 200_000);
    for (let n = 0; n < 200; n++)
      box.write(topic, json([run * 200 + n, randomBytes(900).toString("base64")]), false);
    await box.close();
  }
  const own = filesIn(folder).filter((path) => !others.includes(path));
  const total = own.reduce((sum, path) => sum + statSync(path).size, 0);
  expect(total).toBeLessThanOrEqual(200_000);
  expect(total).toBeGreaterThan(150_000);
  const numbers = (await valuesIn(...own)).map(([number]) => number);
  expect(numbers).toEqual(numbers.map((_, index) => 600 - numbers.length + index));
  expect(others.map((path) => readFileSync(path, "utf8"))).toEqual(["mine", "mine"]);
});

test("a write torn at any byte loses only itself, for replay at once and for other readers once mended", async () => {
  const folder = tempFolder();
  const path = join(tempFolder(), "whole.mcap");
  const segment = await Segment.create(path);
  await segment.append([{ topic, timeNs: 1n, data: json(1) }]);
  const before = readFileSync(path);
  await segment.append([{ topic, timeNs: 2n, data: json(2) }]);
  await segment.close();
  const after = readFileSync(path);
  const start = before.findIndex((byte, index) => byte !== after[index]);
  const lastOfChunk = start + after.length - before.length - 1;

  for (let cut = start + 1; cut < lastOfChunk - 4; cut += 7) {
    const written = after.subarray(0, cut);
    for (const [kind, rest] of Object.entries({
      old: before.subarray(cut),
      zeros: Buffer.alloc(after.length - cut),
    })) {
      const torn = join(folder, `${kind}-${cut}.mcap`);
      writeFileSync(torn, Buffer.concat([written, rest]));
      const recording = await openRecording([torn], { log: { warn() {} } });
      expect((await Array.fromAsync(recording.messages())).map(({ timeNs }) => timeNs)).toEqual([1n]);
      await recording.close();
      await repairTornSegment(torn);
    }
  }
  expect(await valuesIn(...filesIn(folder))).toEqual(filesIn(folder).map(() => 1));
});

test("mends the newest file when it starts", async () => {
  const folder = tempFolder();
  writeFileSync(join(folder, "rover-000007.mcap"), "");
  const box = await openBox(folder);
  box.write(topic, json(1), true);
  await box.close();
  expect(readdirSync(folder)).toEqual(["rover-000007.mcap", "rover-000008.mcap"]);
  expect(await valuesIn(...filesIn(folder))).toEqual([1]);
});

test("a disk that falls behind costs channel frames, not outputs, and the file says how many", async () => {
  const folder = tempFolder();
  const box = await openBox(folder, 2 ** 30);
  const frame = json(" ".repeat(2 ** 20 - 130));
  for (let n = 0; n < 35; n++) box.write({ ...topic }, frame, false);
  box.write(topic, json("zero"), true);
  await box.close();
  expect((await valuesIn(...filesIn(folder))).slice(-2)).toEqual(["zero", { messages: 3 }]);
});

test("says once that it cannot write, and records the loss when it can again", async () => {
  const folder = tempFolder();
  const box = await openBox(folder, 1600);
  rmSync(folder, { recursive: true });
  for (const n of [1, 2, 3]) box.write(topic, json(n), true);
  await eventually(() => expect(box.errors).toEqual([expect.stringContaining("cannot write the black box")]));
  mkdirSync(folder);
  box.write(topic, json(4), true);
  await box.close();
  expect(await valuesIn(...filesIn(folder))).toEqual([4, { messages: 2 }]);
});

test("refuses to start on a folder that cannot be made", async () => {
  const file = join(tempFolder(), "file");
  writeFileSync(file, "");
  await expect(openBox(join(file, "box"))).rejects.toThrow("ENOTDIR");
});

test("each camera starts each file on a keyframe, with no frame lost or repeated", async () => {
  const folder = tempFolder();
  const box = await openBox(folder, 400_000);
  const cameras = [7, 30].map((gop) => ({ gop, topic: { name: `gop${gop}`, messageEncoding: "json" } }));
  for (let n = 0; n < 100; n++) {
    box.write(topic, json(randomBytes(1500).toString("base64")), true);
    for (const { gop, topic } of cameras) box.write(topic, json(n), false, n % gop ? "delta" : "key");
  }
  await box.close();
  const files = await Promise.all(filesIn(folder).map((path) => runPython("read_mcap.py", path)));
  for (const { gop, topic } of cameras) {
    const runs = files
      .map((messages) => messages.filter(([name]) => name === topic.name).map(([, , n]) => n))
      .filter((run) => run.length > 0);
    expect(runs.length).toBeGreaterThan(2);
    expect(runs.map(([first]) => first % gop)).toEqual(runs.map(() => 0));
    expect(runs.flat()).toEqual([...Array(100).keys()]);
  }
});

test("a lost video frame takes those that need it along, and all are counted", async () => {
  const folder = tempFolder();
  const box = await openBox(folder, 10_000);
  box.write(topic, json(1), false, "key");
  box.write(topic, json(" ".repeat(6000)), false, "delta");
  box.write(topic, json(3), false, "delta");
  box.write(topic, json(4), false, "key");
  await box.close();
  expect(await valuesIn(...filesIn(folder))).toEqual([1, 4, { messages: 2 }]);
});
