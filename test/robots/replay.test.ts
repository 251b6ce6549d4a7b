import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import sharp from "sharp";
import { EncoderService } from "../../protocol/gen/reins/v1/encoder_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { tempFolder } from "../support/cleanup.ts";
import { runReins, startReins } from "../support/command.ts";
import { sharedData } from "../support/data.ts";
import { openDrive } from "../support/driver.ts";
import { eventually } from "../support/eventually.ts";
import { output, signal } from "../support/process.ts";
import { firstValue, runRobot, signedIn, workerOf } from "./conformance.ts";
import { lcmRobotFile, ownGroup, startLcmRobot } from "./lcm.ts";
import { runPython } from "./python.ts";
import { watchReplay } from "./recordings.ts";

/** Over every 61st level, which meets all three colours. */
function meanError(ours, theirs) {
  let sum = 0;
  for (let at = 0; at < ours.length; at += 61) sum += Math.abs(ours[at] - theirs[at]);
  return (sum * 61) / ours.length;
}

const near = (...numbers) => numbers.map((number) => expect.closeTo(number, 5));
const car = sharedData("recordings", "donkeycar.mcap");
const csail = sharedData("recordings", "mit-csail.mcap");
const luminar = sharedData("recordings", "luminar.mcap");

car.test("a car's controls arrive complete, from zstd", async () => {
  const [controls] = await (await watchReplay(car.path, ["/controls"])).play(1000);
  expect(controls).toHaveLength(1000);
  expect(controls[0]["user/angle"]).toBe(0.2986039775370604);
  expect(controls.at(-1)["user/throttle"]).toBe(0.7063577006975966);
});

car.test("a car's first picture is the one that was recorded", async () => {
  let recorded;
  const onlyFirstPicture = ({ data }) => {
    const start = Buffer.from(data).indexOf("ffd8ff", 0, "hex");
    if (recorded || start < 0) return false;
    recorded = data.slice(start, start + 4647);
    return true;
  };
  const [[shown]] = await (await watchReplay(car.path, ["/camera/image_raw/compressed"])).play(
    1,
    onlyFirstPicture,
  );
  const [ours, theirs] = await Promise.all([shown, recorded].map((jpeg) => sharp(jpeg).raw().toBuffer()));
  expect(ours).toHaveLength(160 * 120 * 3);
  expect(meanError(ours, theirs)).toBeLessThan(3);
});

csail.test("1,988 scans and poses arrive complete, from lz4, with the scans placed by tf", async () => {
  const { play } = await watchReplay(csail.path, ["/scan:scan", "/odom:pose", "/odom"]);
  const [scans, poses, odometry] = await play(1988);
  expect([scans.length, poses.length, odometry.length]).toEqual([1988, 1988, 1988]);
  expect([...scans[0].ranges.slice(0, 3)]).toEqual(near(1.4, 1.39, 1.39));
  expect([poses[0].x, poses[0].y, poses[0].yaw]).toEqual(near(576.536523, 0.106594, -2.255213));
  expect(odometry.at(-1).pose.pose.position.x).toBeCloseTo(597.816512, 6);
  expect(scans.at(-1).origin[0]).toBeCloseTo(597.816512, 0);
});

luminar.test("a padded cloud has every point in its place", async () => {
  const seen = new Set();
  const firstOfEach = ({ topic }) => !seen.has(topic) && seen.add(topic);
  const names = ["/luminar_pointcloud", "/luminar_pointcloud:voxels", "/base_scan"];
  const [[cloud], [{ centres, res }], [scan]] = await (await watchReplay(luminar.path, names)).play(
    1,
    firstOfEach,
  );
  expect(cloud.width * cloud.height).toBe(35_707);
  const point = [38.327442, 41.320637, 2.6648622];
  const holds = (_, at) =>
    at % 3 === 0 && point.every((value, axis) => Math.abs(centres[at + axis] - value) <= res / 2);
  expect(centres.some(holds)).toBe(true);
  expect([...scan.ranges.slice(0, 3)]).toEqual(near(4.5254836, 4.7698064, 5));
});

const arm = sharedData("recordings", "droid-899-cam2.mp4");

arm.test("a video replays as a camera with its own pictures", async () => {
  const reins = await signedIn(await startReins(["replay", arm.path, "--no-rtc"]));
  const { jpeg } = await eventually(() => reins.client(EncoderService).getFrame({}));
  const ours = await sharp(jpeg).raw().toBuffer();
  const decode = ["ffmpeg", "-i", arm.path, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"];
  const all = await output(decode, { encoding: "buffer" });
  const errors = Array.from({ length: all.length / ours.length }, (_, frame) =>
    meanError(ours, all.subarray(frame * ours.length)),
  );
  expect(Math.min(...errors)).toBeLessThan(5);
});

describe("files from the mcap package", () => {
  let folder;
  beforeAll(async () => {
    folder = tempFolder();
    await runPython("make_recording.py", folder);
  });

  test.each(["zstd", "lz4", "unchunked", "unindexed"])(
    "protobuf, JSON and ROS 1 replay from a file that is %s",
    async (kind) => {
      const { play, warnings } = await watchReplay(join(folder, `${kind}.mcap`), ["uptime", "/odom", "/old"]);
      const [uptime, counts, old] = await play(4);
      expect(uptime.map(({ seconds, nanos }) => [seconds, nanos])).toEqual(
        [0n, 1n, 2n, 3n].map((seconds) => [seconds, 5]),
      );
      expect(counts).toEqual([0, 1, 2, 3].map((n) => ({ n })));
      expect([old[3].my_flag, ...old[3].k]).toEqual([true, 3, 0.5]);
      expect(warnings).toEqual([expect.stringContaining('"/flat" is left out: it is flatbuffer')]);
    },
  );

  test("a file that was cut short plays as far as it goes, and says so", async () => {
    const whole = readFileSync(join(folder, "unchunked.mcap"));
    const path = join(tempFolder(), "cut.mcap");
    writeFileSync(path, whole.subarray(0, whole.indexOf('{"n": 2}')));
    const { play, warnings } = await watchReplay(path, ["/odom"]);
    expect(await play(2)).toEqual([[{ n: 0 }, { n: 1 }]]);
    expect(warnings[0]).toContain("the file was cut short");
  });
});

test("the command refuses a file that is no recording", async () => {
  const path = join(tempFolder(), "notes.bag");
  writeFileSync(path, "some text");
  const { code, stderr } = await runReins([
    "replay",
    path,
    "--no-rtc",
    "--port",
    "0",
    "--state",
    tempFolder(),
  ]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("notes.bag: it is no MCAP file")]);
});

test("a killed robot's black box opens in the mcap package, tells what happened, and replays", async () => {
  const [box, group] = [tempFolder(), ownGroup()];
  const file = { ...lcmRobotFile(group), record: { channels: ["odom", "front", "STATUS_BATTERY"] } };
  const reins = await runRobot(file, { args: ["--no-rtc", "--record", box] });
  await startLcmRobot(group);
  await reins.client(TeleopService).move({ twist: { vx: 0.25 }, duration: { nanos: 1e8 } });
  const driver = openDrive(reins.client(TeleopService));
  driver.hold({ vx: 0.375 });
  await reins.event("drive", ({ vx }) => vx === 0.375);
  await reins.client(TeleopService).emergencyStop({});
  const path = globSync(join(box, "*.mcap"))[0];
  const read = async () => Map.groupBy(await runPython("read_mcap.py", path), ([topic]) => topic);
  await eventually(async () => {
    const topics = await read();
    expect([...topics.keys()]).toEqual(expect.arrayContaining(file.record.channels));
    expect(topics.get("/reins/state").at(-1)[2].latched_by).toBe("Tester");
  });
  for (const pid of [workerOf(reins), reins.pid]) signal(pid, "SIGKILL");

  const topics = await read();
  const values = (topic) => topics.get(topic).map(([, , value]) => value);
  expect(values("/reins/output")[0]).toEqual({ twist: { vx: 0.25, vy: 0, wz: 0 }, cause: "command" });
  expect(values("/reins/output").at(-1)).toEqual({ twist: { vx: 0, vy: 0, wz: 0 }, cause: "emergency_stop" });
  expect(values("/reins/command")).toContainEqual(
    expect.objectContaining({ driver: "Tester", twist: { vx: 0.375, vy: 0, wz: 0 } }),
  );
  expect(values("/reins/lease")[0].driver).toBe("Tester");

  const again = await signedIn(await startReins(["replay", path, "--no-rtc"]));
  const page = await again.open();
  expect(await firstValue(page, "odom")).toMatchObject({ x: 1.5, y: -2 });
  expect((await firstValue(page, "STATUS_BATTERY")).serial).toBe(9007199254740993n);
  expect(await eventually(() => again.client(EncoderService).getFrame({}))).toMatchObject({
    width: 200,
    height: 128,
  });
  expect(page.manifest.get().drive).toBeUndefined();
});
