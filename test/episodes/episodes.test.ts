import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, jest, test } from "@jest/globals";
import { parquetReadObjects } from "hyparquet";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { exportLeRobot } from "../../robot/export/lerobot/export.ts";
import { EpisodeFile } from "../../robot/record/episodes/file.ts";
import { openRecording } from "../../robot/replay/open.ts";
import { every } from "../../util/async/lifetime.ts";
import { monotonicMs } from "../../util/clock.ts";
import { Code, EpisodeState, typedReasonOf } from "../../web/sdk/index.ts";
import { openWithKey, press, recordMotors, says, takeControl } from "../cockpit/pages.ts";
import { holdUntil, startBrowser } from "../support/browser.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { output } from "../support/process.ts";
import { startRig } from "../support/rig.ts";
import { flag, sending, sidesOf } from "../video/pictures.ts";

const log = { warn() {} };

async function messagesOf(path, topic) {
  const recording = await openRecording([path], { log });
  const messages = await Array.fromAsync(recording.messages());
  await recording.close();
  return messages
    .filter((message) => message.topic.name === topic)
    .map(({ data }) => JSON.parse(Buffer.from(data).toString()));
}

function table(...path) {
  return parquetReadObjects({ file: new Uint8Array(readFileSync(join(...path))).buffer });
}

test("a person records with the keys, and the export has the pictures, the state and the actions", async () => {
  const [folder, motors] = [tempFolder(), recordMotors({ maxLinear: 0.5, fullSpeedDelayMs: 60_000 })];
  let picture = flag();
  const cameras = {
    front: { source: sending(() => picture) },
    rear: { encode: "farm", source: sending(flag) },
  };
  const rig = await startRig({ cameras, drive: motors.drive, episodes: { folder } });
  every(20, testSignal(), () => rig.robot.drive.joints({ wrist: 0.25, elbow: -1.5 }));
  const page = await openWithKey(await startBrowser(), rig.url, rig.keys.driver);
  await takeControl(page);
  await page.keyboard.press("p");
  await page.getByLabel("Task").fill("<b>push</b> the box");
  await page.keyboard.press("Enter");
  await page.getByText(/Recording 0:(?!00)/).waitFor();
  await page.getByText("<b>push</b> the box").waitFor();
  picture = flag({ order: [2, 1, 0] });
  const changedMs = monotonicMs();
  const written = jest.spyOn(EpisodeFile.prototype, "write");
  defer(() => written.mockRestore());
  const isNewFrame = ([{ topic }, timeMs]) => topic.name === "front" && timeMs > changedMs;
  await eventually(() => expect(written.mock.calls.some(isNewFrame)).toBe(true));
  await holdUntil(page, "w", () =>
    expect(motors.writes.filter(({ vx }) => vx === 0.5).length).toBeGreaterThan(5),
  );
  await page.keyboard.up("w");
  await motors.run({ vx: 0 });
  await page.keyboard.press("p");
  await says(page, "Kept the last one. 1 kept");
  // The robot records, and its answer never comes.
  await page.route("**/StartEpisode", (route) => route.fetch());
  await press(page, "Start episode");
  await page.getByText("Recording 0:").waitFor();
  await page.keyboard.press("z");
  await says(page, "Discarded the last one. 1 kept");

  const files = readdirSync(folder).filter((name) => name.endsWith(".mcap"));
  expect(files).toHaveLength(1);
  const actions = await messagesOf(join(folder, files[0]), "/reins/action");
  expect(actions.map(({ values }) => values[0])).toEqual(motors.writes.map(({ vx }) => vx));
  expect(actions[0]).toMatchObject({
    by: "driver",
    person: true,
    camera: "front",
    frame_capture_ms: expect.any(Number),
  });

  const dataset = join(tempFolder(), "dataset");
  const { frames } = await exportLeRobot([folder], dataset, { fps: 30, log });
  const [info, stats] = ["info", "stats"].map((name) =>
    JSON.parse(readFileSync(join(dataset, "meta", `${name}.json`), "utf8")),
  );
  expect(info).toMatchObject({
    codebase_version: "v3.0",
    total_frames: frames,
    features: {
      "observation.images.front": { dtype: "video", shape: [120, 160, 3] },
      "observation.state": { names: ["elbow", "wrist"] },
      action: { dtype: "float32", shape: [3], names: ["base.vx", "base.vy", "base.wz"] },
    },
  });
  expect(stats.action).toMatchObject({ min: [0, 0, 0], max: [0.5, 0, 0], count: [frames] });
  expect(stats["observation.images.front"].mean.flat(2)).toEqual(
    [125, 30, 125].map((level) => expect.closeTo(level / 255, 1)),
  );
  expect(await table(dataset, "meta/tasks.parquet")).toEqual([
    { task_index: 0n, task: "<b>push</b> the box" },
  ]);
  expect(await table(dataset, "meta/episodes/chunk-000/file-000.parquet")).toMatchObject([
    {
      length: BigInt(frames),
      dataset_to_index: BigInt(frames),
      "videos/observation.images.front/to_timestamp": frames / 30,
    },
  ]);
  const rows = await table(dataset, "data/chunk-000/file-000.parquet");
  expect(rows).toHaveLength(frames);
  expect(rows[15]).toMatchObject({
    timestamp: 0.5,
    "observation.state": [-1.5, 0.25],
    action: [0, 0, 0],
    actor: 1n,
    actor_name: "driver",
  });
  const driven = rows.findLastIndex(({ action }) => action[0] === 0.5);
  expect(rows[driven].seen_camera).toBe("front");
  expect(rows[driven].seen_age_s).toBeGreaterThan(0);
  const stills = tempFolder();
  await output([
    "ffmpeg",
    "-i",
    join(dataset, "videos/observation.images.front/chunk-000/file-000.mp4"),
    "-start_number",
    "0",
    join(stills, "%d.png"),
  ]);
  expect(readdirSync(stills)).toHaveLength(frames);
  expect(await sidesOf(join(stills, "15.png"))).toEqual(["red", "blue"]);
  expect(await sidesOf(join(stills, `${driven}.png`))).toEqual(["blue", "red"]);
  // The farm's camera was recorded as JPEG.
  await output([
    "ffmpeg",
    "-i",
    join(dataset, "videos/observation.images.rear/chunk-000/file-000.mp4"),
    "-frames:v",
    "1",
    join(stills, "rear.png"),
  ]);
  expect(await sidesOf(join(stills, "rear.png"))).toEqual(["red", "blue"]);
  await expect(exportLeRobot([folder], dataset, { fps: 30, log })).rejects.toThrow("exists already");

  await press(page, "Start episode");
  await page.getByText("Recording 0:").waitFor();
  await rig.robot.close();
  await says(page, "No word from the robot");
  expect(await page.getByText("Recording 0:").count()).toBe(0);
  await rig.startRobot();
  await page.getByText("Reins stopped before anyone kept or discarded it").waitFor();
  await press(page, "Keep");
  await says(page, "2 kept");
}, 120_000);

test("only drivers record, one episode at a time, and each refusal has its reason", async () => {
  const folder = tempFolder();
  const rig = await startRig({ drive: recordMotors().drive, episodes: { folder } });
  const [viewer, driver, other] = ["viewer", "driver", "other"].map((key) =>
    rig.client(RouterService, rig.keys[key]),
  );
  const reasonOf = (call) =>
    call.then(
      () => "none",
      (error) => typedReasonOf(error)?.reason ?? Code[error.code],
    );
  expect(await reasonOf(viewer.startEpisode({ task: "wave" }))).toBe("needs_role");
  for (const task of [" ", "x".repeat(501)])
    expect(await reasonOf(driver.startEpisode({ task }))).toBe("InvalidArgument");
  expect(await reasonOf(driver.keepEpisode({}))).toBe("no_episode");

  const { episode } = await driver.startEpisode({ task: "wave" });
  expect(episode).toMatchObject({ state: EpisodeState.RECORDING, task: "wave", by: "driver" });
  expect(await reasonOf(other.startEpisode({ task: "nod" }))).toBe("episode_running");
  expect(await reasonOf(viewer.discardEpisode({}))).toBe("needs_role");
  for (const _repeat of [1, 2])
    expect((await other.keepEpisode({ id: episode.id })).episode.state).toBe(EpisodeState.KEPT);
  for (const id of [episode.id, `../${episode.id}`])
    expect(await reasonOf(driver.discardEpisode({ id }))).toBe("no_episode");
  expect(existsSync(join(folder, `${episode.id}.mcap`))).toBe(true);

  await rig.robot.close();
  await rig.startRobot({ episodes: undefined });
  expect(await reasonOf(driver.startEpisode({ task: "wave" }))).toBe("cannot_record");
});
