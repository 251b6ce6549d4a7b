/** The bytes that a camera takes in the black box as H.264, against the same pictures as JPEG. */
import { globSync, mkdtempDisposableSync, readFileSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { pictureReader } from "../robot/adapters/messages/pictures.ts";
import { startBridge } from "../robot/index.ts";
import { record } from "../robot/record/record.ts";
import { codecOf } from "../robot/replay/codecs.ts";
import { openRecording } from "../robot/replay/open.ts";
import { output } from "../test/support/process.ts";
import { createLog } from "../util/log.ts";

const { positionals } = parseArgs({ allowPositionals: true });
if (positionals.length === 0) throw new Error("name recordings that have a JPEG camera, or video files");
const log = createLog("bench");

async function messagesIn(path) {
  const recording = await openRecording([path], { log });
  return Array.fromAsync(recording.messages()).finally(() => recording.close());
}

/** Each with its time in milliseconds from the first. A video gives raw pixels, as a camera would. */
async function picturesIn(path, folder) {
  if (path.endsWith(".mp4")) {
    const probe = await output(["ffprobe", ..."-v error -show_streams -of json".split(" "), path]);
    const [{ width, height, duration, nb_frames: count }] = JSON.parse(probe).streams;
    await output(["ffmpeg", "-i", path, "-pix_fmt", "yuv420p", join(folder, "raw.yuv")]);
    const [raw, bytes] = [readFileSync(join(folder, "raw.yuv")), 1.5 * width * height];
    return Array.from({ length: count }, (_, index) => [
      (1000 * duration * index) / count,
      { format: "i420", width, height, data: raw.subarray(index * bytes, (index + 1) * bytes) },
    ]);
  }
  const all = await messagesIn(path);
  const { topic, timeNs: startNs } = all.find(({ topic }) => pictureReader(topic.schema?.name ?? ""));
  const [{ decode }, read] = [await codecOf(topic), pictureReader(topic.schema.name)];
  return all
    .filter((message) => message.topic === topic)
    .map(({ timeNs, data }) => [Number(timeNs - startNs) / 1e6, read(decode(data))]);
}

for (const path of positionals) {
  using folder = mkdtempDisposableSync(join(tmpdir(), "reins-"));
  const pictures = await picturesIn(path, folder.path);
  // A camera that is left to the farm is recorded as JPEG.
  const cameras = { jpeg: { encode: "farm" }, h264: {} };
  const serve = { port: 0, host: "127.0.0.1", rtc: false };
  const robot = await startBridge({ id: "bench", state: folder.path, serve, cameras, log });
  const names = Object.keys(cameras);
  // A robot offers one black box's incidents, and this one has two.
  const unlinked = { ...robot, incidents: { ...robot.incidents, serve() {} } };
  const boxes = await Promise.all(
    names.map((name) => record(unlinked, { folder: join(folder.path, name), log, channels: [name] })),
  );
  await sleep(2000);
  const startMs = performance.now();
  for (const [atMs, picture] of pictures) {
    await sleep(Math.max(0, startMs + atMs - performance.now()));
    for (const name of names) robot.cameras[name].send(picture);
  }
  await sleep(200);
  for (const box of boxes) await box.close();
  await robot.close();

  const [jpeg, h264] = await Promise.all(
    names.map(async (name) => ({
      bytes: globSync(join(folder.path, name, "*.mcap")).reduce((sum, file) => sum + statSync(file).size, 0),
      frames: (await messagesIn(join(folder.path, name))).filter(({ topic }) => topic.name === name),
    })),
  );
  const each = ({ bytes, frames }) => bytes / frames.length;
  const told = (kept) => `${kept.frames.length} frames of ${Math.round(each(kept))} bytes`;
  console.log(
    `${path}: JPEG ${told(jpeg)}, H.264 ${told(h264)}, ratio ${(each(h264) / each(jpeg)).toFixed(3)}`,
  );
}
