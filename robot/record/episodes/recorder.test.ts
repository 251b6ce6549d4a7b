import { randomBytes } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Episode_State as State } from "../../../protocol/gen/reins/v1/episode_pb.ts";
import { defer, tempFolder } from "../../../test/support/cleanup.ts";
import { eventually } from "../../../test/support/eventually.ts";
import { EpisodeRecorder } from "./recorder.ts";

const BULK = { name: "bulk", messageEncoding: "json" };

/** A recorder on a clock that the test moves, with one camera whose newest frame the test sets. */
function setUp({ folder = tempFolder(), ...options } = {}) {
  const rig = { folder, nowMs: 0, cameras: new Map([["front", 0]]), file: undefined, signal: undefined };
  const sources = {
    record(file, _about, signal) {
      Object.assign(rig, { file, signal });
      return rig.cameras;
    },
  };
  const log = { info() {}, warn() {} };
  const recorder = new EpisodeRecorder(sources, {
    folder,
    maxS: 60,
    maxMb: 100,
    now: () => rig.nowMs,
    log,
    ...options,
  });
  defer(() => recorder.close());
  const unfinished = () =>
    eventually(() => {
      expect(recorder.state.get().current).toBeUndefined();
      expect(recorder.state.get().unfinished).toHaveLength(1);
      return recorder.state.get().unfinished[0];
    });
  return Object.assign(rig, {
    recorder,
    unfinished,
    files: (place = "") => readdirSync(join(folder, place)).filter((name) => name.endsWith(".mcap")),
  });
}

test("it is not recording until every camera has given a frame, and a camera that gives none is named", async () => {
  const rig = setUp();
  rig.cameras.set("wrist", undefined);
  const start = rig.recorder.start("wave", "A");
  await eventually(() => expect(rig.recorder.state.get().current?.state).toBe(State.STARTING));
  rig.nowMs = 10_001;
  await expect(start).rejects.toThrow('the camera "wrist" gives no picture');
  expect([rig.recorder.state.get().current, rig.files("unfinished"), rig.signal.aborted]).toEqual([
    undefined,
    [],
    true,
  ]);
});

test("at its longest an episode ends, says why, and can still be kept by its id", async () => {
  const rig = setUp();
  const { id } = await rig.recorder.start("wave", "A");
  rig.nowMs = 60_000;
  expect((await rig.unfinished()).problems).toEqual([
    expect.stringContaining("limit of 60 s"),
    expect.stringContaining('"front" gave no picture'),
  ]);
  await expect(rig.recorder.decide("keep", "")).rejects.toThrow("limit of 60 s");
  expect(await rig.recorder.decide("keep", id)).toMatchObject({ state: State.KEPT, seconds: 60 });
  expect(rig.files()).toEqual([`${id}.mcap`]);
});

test("a full folder ends the episode and refuses the next, and deletes nothing", async () => {
  const rig = setUp({ maxMb: 1 });
  const { id } = await rig.recorder.start("wave", "A");
  rig.file.write({ topic: BULK, data: randomBytes(1e6) }, 0);
  expect((await rig.unfinished()).problems[0]).toContain("limit of 1 MB");
  await expect(rig.recorder.start("wave", "A")).rejects.toThrow("limit of 1 MB");
  expect(rig.files("unfinished")).toEqual([`${id}.mcap`]);
});

test("an episode that lost its ending to the disk is not reported as kept", async () => {
  const rig = setUp();
  await rig.recorder.start("wave", "A");
  rig.file.write({ topic: BULK, data: new Uint8Array(64 * 2 ** 20) }, 0);
  await expect(rig.recorder.decide("keep", "")).rejects.toThrow("the disk is too slow");
  expect([(await rig.unfinished()).task, rig.files()]).toEqual(["wave", []]);
});

test("the file of a run that died is offered by the next, and never replaces a kept one", async () => {
  const [before, folder] = [setUp(), tempFolder()];
  const { id } = await before.recorder.start("wave", "A");
  const earlier = setUp({ folder });
  await earlier.recorder.start("nod", "A");
  await earlier.recorder.decide("discard", "");
  copyFileSync(join(before.folder, "unfinished", `${id}.mcap`), join(folder, "unfinished", `${id}.mcap`));
  writeFileSync(join(folder, `${id}.mcap`), "kept");

  const rig = setUp({ folder });
  expect(await rig.unfinished()).toMatchObject({ id, problems: [expect.stringContaining("Reins stopped")] });
  await expect(rig.recorder.decide("keep", id)).rejects.toThrow("already");
  expect(readFileSync(join(folder, `${id}.mcap`), "utf8")).toBe("kept");
  await rig.recorder.decide("discard", id);
  expect(rig.files("discarded")).toEqual([`${id}.mcap`]);
});
