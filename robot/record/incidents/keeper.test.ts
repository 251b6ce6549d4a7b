import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, jest, test } from "@jest/globals";
import { Incident_State as State } from "../../../protocol/gen/reins/v1/incident_pb.ts";
import { defer, tempFolder } from "../../../test/support/cleanup.ts";
import { openRecording } from "../../replay/open.ts";
import { BlackBox } from "../black-box.ts";
import { Catalogue } from "./catalogue.ts";
import { firstNeededFile, IncidentKeeper } from "./keeper.ts";

const [count, map] = ["count", "map"].map((name) => ({ name, messageEncoding: "json" }));
const json = (value) => Buffer.from(JSON.stringify(value));
const realTimeout = setTimeout;
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

afterEach(() => void jest.useRealTimers());

/** Waits for the disk and the child process, which need real time. */
async function settle(done, stepMs = 0) {
  while (!done()) {
    await new Promise((resolve) => realTimeout(resolve, 2));
    await jest.advanceTimersByTimeAsync(stepMs);
  }
}

/** A keeper of 5 s before and 3 s after, on a clock that only the test moves. */
async function openKeeper(folder = tempFolder(), { ringBytes = 1e6, maxBytes = 1e6 } = {}) {
  if (!("clock" in setTimeout))
    jest.useFakeTimers({ doNotFake: ["nextTick", "queueMicrotask", "setImmediate"] });
  const [lines, audited] = [[], []];
  const log = { info() {}, warn: (line) => lines.push(line), error: (line) => lines.push(line) };
  const catalogue = await Catalogue.open(join(folder, "incidents"), "rover", log);
  const hold = { first: () => firstNeededFile(catalogue), extraBytes: maxBytes };
  const box = await BlackBox.open({ folder, name: "rover", maxBytes: ringBytes, hold, log });
  const audit = (_event, facts) => audited.push(facts);
  const options = { beforeMs: 5000, afterMs: 3000, maxBytes, cameras: () => [], log, audit };
  const keeper = new IncidentKeeper(box, catalogue, options);
  const close = () => Promise.all([keeper.close(), box.close()]);
  defer(close);
  const valuesIn = async (id, name) => {
    const recording = await openRecording([keeper.pathOf(id)], { log });
    const messages = await Array.fromAsync(recording.messages()).finally(() => recording.close());
    return messages
      .filter(({ topic }) => topic.name === name)
      .map(({ data }) => JSON.parse(Buffer.from(data)));
  };
  const incidents = () => keeper.list().incidents;
  return {
    ...{ folder, keeper, box, lines, audited, close, incidents },
    /** Writes each number half a second after a whole one, and lets that second pass. */
    async run(numbers, padding = 0) {
      for (const n of numbers) {
        await jest.advanceTimersByTimeAsync(500);
        await box.flushed();
        box.write(count, json([n, randomBytes(padding).toString("base64")]), false);
        const flushed = box.flushed();
        await jest.advanceTimersByTimeAsync(200);
        await flushed;
        await jest.advanceTimersByTimeAsync(300);
      }
    },
    async saved() {
      await settle(() => incidents().every(({ state }) => state >= State.KEPT), 10);
      await catalogue.save();
      return incidents();
    },
    valuesIn,
    numbersIn: async (id) => (await valuesIn(id, "count")).map(([n]) => n),
  };
}

test("keeps the time around overlapping marks as one file, which starts with each topic's last value", async () => {
  const { keeper, box, run, saved, audited, numbersIn, valuesIn } = await openKeeper();
  box.write(map, json("drawn long before"), false);
  await run(range(1, 10));
  const first = await keeper.mark({ cause: "emergency_stop", by: "Ada" });
  await run(range(11, 12));
  expect(await keeper.mark({ cause: "button", by: "Bo", note: "look" })).toEqual({
    id: first.id,
    problem: "",
  });
  expect(() => keeper.pathOf(first.id)).toThrow("still recording");
  await run(range(13, 18));
  const [incident, ...others] = await saved();

  expect(others).toEqual([]);
  expect(incident).toMatchObject({ notes: [], marks: [{ by: "Ada" }, { note: "look" }] });
  expect(Number(incident.bytes)).toBe(statSync(keeper.pathOf(first.id)).size);
  expect(await numbersIn(first.id)).toEqual(range(5, 15));
  expect(await valuesIn(first.id, "map")).toEqual(["drawn long before"]);
  expect(await valuesIn(first.id, "/reins/mark")).toHaveLength(2);
  expect(audited.map(({ action, name }) => [action, name])).toEqual([
    ["mark", "Ada"],
    ["mark", "Bo"],
  ]);
});

test("the black box does not overwrite what an incident needs, and shrinks to its size afterwards", async () => {
  const { folder, keeper, run, saved, numbersIn } = await openKeeper(undefined, { ringBytes: 80_000 });
  await run(range(1, 10), 10_000);
  const { id } = await keeper.mark({ cause: "button" });
  await run(range(11, 13), 25_000);
  await saved();
  expect(await numbersIn(id)).toEqual(range(5, 13));
  await run([14], 10_000);
  const files = readdirSync(folder).filter((name) => name.endsWith(".mcap"));
  expect(files.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0)).toBeLessThanOrEqual(80_000);
});

test.each([
  ["at once", 0, [3, 4, 5, 6]],
  ["a day later", 86_400_000, [3, 4]],
])("after a crash and a restart %s, it keeps what was recorded and says so", async (_when, downMs, last) => {
  const before = await openKeeper();
  await before.run(range(1, 3));
  const { id } = await before.keeper.mark({ cause: "help", note: "stuck" });
  await before.run([4]);
  // The disk as a crash would leave it.
  const folder = tempFolder();
  cpSync(before.folder, folder, { recursive: true });
  await before.close();
  jest.setSystemTime(Date.now() + downMs);
  const { run, saved, numbersIn } = await openKeeper(folder);
  await run(range(5, 8));
  expect(await saved()).toMatchObject([{ id, notes: [expect.stringContaining("restarted")] }]);
  expect(await numbersIn(id)).toEqual([1, 2, ...last]);
});

test.each([3.6e9, -3.6e9])("a clock that is set by %d ms after the mark costs nothing", async (stepMs) => {
  const { keeper, run, saved, numbersIn } = await openKeeper();
  await run([1, 2]);
  const { id } = await keeper.mark({ cause: "button" });
  jest.setSystemTime(Date.now() + stepMs);
  await run([3, 4, 5]);
  await saved();
  expect((await numbersIn(id)).sort()).toEqual(range(1, 5));
});

test("a full budget deletes the oldest incident, which stays in the list, the log and the audit", async () => {
  const { folder, keeper, run, saved, lines, audited } = await openKeeper(undefined, { maxBytes: 50_000 });
  const ids = [];
  for (let round = 0; round < 3; round++) {
    ids.push((await keeper.mark({ cause: "button" })).id);
    await run([1, 2], 10_000);
    await run(range(3, 9));
    await saved();
  }
  expect(await saved()).toMatchObject([
    { state: State.KEPT },
    { state: State.KEPT },
    { id: ids[0], state: State.GONE, notes: ["It was deleted to make room for a newer incident."] },
  ]);
  expect(() => keeper.pathOf(ids[0])).toThrow("to make room");
  expect(lines).toEqual([expect.stringContaining(ids[0])]);
  expect(audited).toContainEqual(expect.objectContaining({ action: "drop", id: ids[0] }));
  await settle(() => !existsSync(join(folder, "incidents", `rover-${ids[0]}.mcap`)));
});

test("an incident larger than the whole budget is shortened around its mark, and says so", async () => {
  const { keeper, run, saved, numbersIn } = await openKeeper(undefined, { maxBytes: 70_000 });
  await run(range(1, 10), 10_000);
  const { id } = await keeper.mark({ cause: "button" });
  await run(range(11, 14), 10_000);
  expect(await saved()).toMatchObject([{ state: State.KEPT, notes: [expect.stringContaining("shortened")] }]);
  expect(await numbersIn(id)).toEqual(range(7, 12));
});

test("a damaged list is set aside and the files are listed anew, and a deleted file shows as gone", async () => {
  const first = await openKeeper();
  const { id } = await first.keeper.mark({ cause: "button" });
  await first.run(range(1, 4));
  await first.saved();
  await first.close();
  writeFileSync(join(first.folder, "incidents", "rover.json"), "{");
  const { keeper, incidents, lines } = await openKeeper(first.folder);
  expect(incidents()).toMatchObject([{ id, state: State.KEPT }]);
  expect(lines).toEqual([expect.stringContaining("rover.json.damaged")]);
  rmSync(keeper.pathOf(id));
  expect(() => keeper.pathOf(id)).toThrow("removed on the robot");
  expect(() => keeper.pathOf("../rover-000001")).toThrow("has no incident");
});
