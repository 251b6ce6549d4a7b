import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "@jest/globals";
import sharp from "sharp";
import { splitAnnexB } from "../../media/video/h264.ts";
import { startsStream } from "../../media/video/video-units.ts";
import { CompressedVideoSchema } from "../../protocol/gen/foxglove/compressed_video_pb.ts";
import { FrameSchema } from "../../protocol/gen/reins/v1/channel_pb.ts";
import { EncoderService } from "../../protocol/gen/reins/v1/encoder_pb.ts";
import { exportBag } from "../../robot/export/export.ts";
import { record } from "../../robot/record/record.ts";
import { Segment } from "../../robot/record/segment.ts";
import { frameTopic } from "../../robot/record/topics.ts";
import { openRecording } from "../../robot/replay/open.ts";
import { replay } from "../../robot/replay/replay.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { BASELINE, flag, makeVideo, sending, sidesOf } from "../video/pictures.ts";
import { runPython } from "./python.ts";

const log = { warn() {}, info() {}, error() {} };

async function messagesOn(name, path) {
  const recording = await openRecording([path], { log });
  const messages = await Array.fromAsync(recording.messages());
  await recording.close();
  return messages.filter(({ topic }) => topic.name === name);
}

/** Replays a black box, paused. The result gives the picture's colours after a seek to a time. */
async function seekIn(folder) {
  const rig = await startRig();
  const recording = await openRecording([folder], { log });
  defer(() => recording.close());
  const options = { name: "test", paused: true, log, signal: testSignal() };
  const player = await replay(rig.robot, recording, options);
  return async (timeNs, sides) => {
    await player.control({ position: recording.axis.positionMs(timeNs) / 1000 + 0.001 });
    await eventually(async () => {
      const { jpeg } = await rig.client(EncoderService, rig.keys.viewer).getFrame({});
      expect(await sidesOf(jpeg)).toEqual(sides);
    });
  };
}

test("a camera that is declared late is recorded as H.264, and a seek shows the picture between two keyframes", async () => {
  const [{ robot }, folder] = [await startRig(), tempFolder()];
  const recorder = await record(robot, { folder, log, channels: ["front"] });
  let picture = flag();
  robot.addCamera("front", { source: sending(() => picture) });
  const videoOf = ({ data }) => fromBinary(CompressedVideoSchema, data);
  /** A recorded frame that is no keyframe, and was captured from now on. */
  const nextDelta = () => {
    // Its timestamp is rounded, and has come through two clocks.
    const sinceMs = Date.now() + 100;
    const fits = (video) => timestampMs(video.timestamp) > sinceMs && !startsStream(video);
    return eventually(async () => {
      const frame = (await messagesOn("front", folder)).find((message) => fits(videoOf(message)));
      expect(frame).toBeDefined();
      return frame;
    });
  };
  const early = await nextDelta();
  picture = flag({ order: [2, 1, 0] });
  const last = await nextDelta();
  await recorder.close();

  expect(last.topic.schema.name).toBe("foxglove.CompressedVideo");
  const video = videoOf(last);
  expect(video.format).toBe("h264");
  expect(Math.abs(Number(video.timestamp.seconds) - Number(last.timeNs) / 1e9)).toBeLessThan(5);
  const expectAt = await seekIn(folder);
  await expectAt(last.timeNs, ["blue", "red"]);
  await expectAt(early.timeNs, ["red", "blue"]);
});

test("a camera's own H.264 is recorded as it came, from its first keyframe", async () => {
  const file = await makeVideo(tempFolder(), "flag.h264", `${BASELINE} -x264-params sliced-threads=0`);
  const slices = (data) => splitAnnexB(Buffer.from(data)).filter(([first]) => [1, 5].includes(first & 0x1f));
  const units = [[]];
  for (const unit of splitAnnexB(readFileSync(file))) {
    units.at(-1).push(Buffer.of(0, 0, 0, 1), unit);
    if ([1, 5].includes(unit[0] & 0x1f)) units.push([]);
  }
  const [{ robot }, folder] = [await startRig({ cameras: { front: {} } }), tempFolder()];
  const recorder = await record(robot, { folder, log, channels: ["front"] });
  for (const unit of units.slice(3, -1))
    robot.cameras.front.send({ format: "h264", data: Buffer.concat(unit) });
  await recorder.close();
  const frames = (await messagesOn("front", folder)).map(({ data }) =>
    fromBinary(CompressedVideoSchema, data),
  );
  expect(frames.flatMap(({ data }) => slices(data))).toEqual(slices(readFileSync(file)).slice(10));
});

test("a robot that leaves encoding to the farm records JPEG", async () => {
  const cameras = { front: { encode: "farm", source: sending(flag) } };
  const [{ robot }, folder] = [await startRig({ cameras }), tempFolder()];
  const recorder = await record(robot, { folder, log, channels: ["front"] });
  defer(() => recorder.close());
  const { data } = await eventually(async () => ({ data: (await messagesOn("front", folder))[0].data }));
  expect(await sidesOf(fromBinary(FrameSchema, data).payload)).toEqual(["red", "blue"]);
});

test("a black box of version 0.1.0, whose cameras are JPEG, replays with seeking and exports every frame as it was", async () => {
  const folder = tempFolder();
  const raw = { width: 160, height: 120, channels: 3 };
  const jpegs = await Promise.all(
    [flag(), flag({ order: [2, 1, 0] })].map(({ data }) => sharp(data, { raw }).jpeg().toBuffer()),
  );
  const topic = {
    name: "front",
    messageEncoding: "protobuf",
    schema: frameTopic("", "").schema,
    metadata: { "reins.encoding": "jpeg.v1", "reins.schema": "" },
  };
  for (const [index, payload] of jpegs.entries()) {
    const segment = await Segment.create(join(folder, `rover-00000${index + 1}.mcap`));
    const frame = { channel: "front", encoding: "jpeg.v1", payload, meta: { w: 160, h: 120 } };
    const data = toBinary(FrameSchema, create(FrameSchema, frame));
    await segment.append([{ topic, timeNs: BigInt(index + 1) * 10n ** 9n, data }]);
    await segment.close();
  }
  const expectAt = await seekIn(folder);
  await expectAt(2n * 10n ** 9n, ["blue", "red"]);
  await expectAt(10n ** 9n, ["red", "blue"]);
  const bag = join(tempFolder(), "bag");
  await exportBag([folder], bag, { log });
  const { messages } = await runPython("read_bag.py", bag);
  expect(messages.map(([, , { data }]) => Buffer.from(data))).toEqual(jpegs);
  expect(readdirSync(folder)).toHaveLength(2);
});
