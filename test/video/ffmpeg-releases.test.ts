import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import getPort from "get-port";
import { ffmpegMajor } from "../../media/source/ffmpeg.ts";
import { ffmpegCamera, ffmpegMicrophone, ffmpegSpeaker } from "../../robot/index.ts";
import { FFMPEG_RELEASES, ffmpegFolder } from "../../scripts/setup/test-tools.ts";
import { every, within } from "../../util/async/lifetime.ts";
import { PAGE_HZ, pitchOf, ROBOT_HZ } from "../audio/tones.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, output, procFile } from "../support/process.ts";
import { startRig } from "../support/rig.ts";
import { mjpegCamera } from "./cameras.ts";
import { h264Every, h265Every, PASSWORD, startMediaMtx } from "./mediamtx.ts";
import { flag, makeVideo, sending, sidesOf } from "./pictures.ts";
import { watchCamera } from "./watch.ts";

const { PATH } = process.env;
let rig;
let server;
let files;
const slowCameras = [];

beforeAll(async () => {
  const folder = tempFolder();
  [rig, server] = await Promise.all([startRig(), startMediaMtx()]);
  files = {
    h264: await makeVideo(folder, "clip.mp4"),
    mpeg4: await makeVideo(folder, "old.avi", "-c:v mpeg4"),
    tone: join(folder, "tone.wav"),
  };
  await Promise.all([
    output(["ffmpeg", "-f", "lavfi", "-i", `sine=${ROBOT_HZ}:r=44100:d=1`, files.tone]),
    server.publish("h264", h264Every(10)),
    server.publish("h265", h265Every(10)),
    server.publish("slow-h264", h264Every(200)),
    server.publish("slow-h265", h265Every(200)),
  ]);
  // These wait for their keyframes while the other tests run.
  for (const release of FFMPEG_RELEASES) {
    putOnPath(release);
    const readers = readersOf("slow-h265").length;
    for (const path of ["slow-h264", "slow-h265"]) slowCameras.push(await firstFrames(path));
    // H.265 is opened twice: to learn its codec, and to decode it.
    await eventually(() => expect(readersOf("slow-h265")).toHaveLength(readers + 2));
  }
  process.env.PATH = PATH;
});

function putOnPath(release) {
  process.env.PATH = [join(ffmpegFolder(release), "bin"), PATH].join(delimiter);
  defer(() => (process.env.PATH = PATH));
}

/** Gathers a camera's first JPEG frames, and then lets it go. */
async function firstFrames(path) {
  const viewer = within(testSignal());
  const { frames } = await watchCamera(rig, ffmpegCamera(server.address(path)), {
    jpeg: true,
    signal: viewer.signal,
  });
  every(100, viewer.signal, () => frames.length > 0 && viewer.abort());
  return frames;
}

const readersOf = (path) => server.lines.filter((line) => line.includes(`is reading from path '${path}'`));

describe.each(FFMPEG_RELEASES)("ffmpeg %s", (release) => {
  test("its libraries encode raw pictures and decode H.264", async () => {
    putOnPath(release);
    expect(await ffmpegMajor()).toBe(Math.floor(Number(release)));
    const cameras = [
      await watchCamera(rig, { source: sending(() => flag()) }),
      await watchCamera(rig, ffmpegCamera(files.h264), { jpeg: true }),
    ];
    for (const camera of cameras) await camera.showsFlag();
    const codecs = descendants(process.pid).filter(({ command }) => /^\S*node \S*codec\/main/.test(command));
    const maps = codecs.map(({ pid }) => procFile(pid, "maps"));
    expect(
      maps.filter((map) => map.includes(`${ffmpegFolder(release)}/lib/libavcodec`)).length,
    ).toBeGreaterThanOrEqual(2);
  });

  test("it reads MJPEG, decodes a file, and runs a named encoder", async () => {
    putOnPath(release);
    const cameras = [
      await watchCamera(rig, ffmpegCamera((await mjpegCamera()).url)),
      await watchCamera(rig, ffmpegCamera(files.mpeg4), { jpeg: true }),
      await watchCamera(rig, ffmpegCamera(files.mpeg4, { encoder: "libx264" })),
    ];
    for (const camera of cameras) await camera.showsFlag();
  });

  test("it reads H.264 and H.265 from MediaMTX by TCP, with the password on no command line", async () => {
    putOnPath(release);
    const paths = ["h264", "h265"];
    const cameras = [];
    for (const path of paths) cameras.push(await watchCamera(rig, ffmpegCamera(server.address(path))));
    for (const camera of cameras) await camera.showsFlag();
    for (const path of paths) expect(readersOf(path).at(-1)).toContain("with TCP");
    const commands = descendants(process.pid).map(({ command }) => command);
    expect(commands.join()).toContain("-f concat");
    expect(commands.join()).not.toContain("hunter");
  });

  test.each([
    ["a wrong password", () => server.address("h264", `${PASSWORD}x`), "401"],
    ["a wrong path", () => server.address("none"), "404"],
    [
      "a wrong port",
      async () => server.address("h264").replace(/:\d+\//, `:${await getPort()}/`),
      /refused/i,
    ],
  ])("%s is reported without the password", async (_title, address, words) => {
    putOnPath(release);
    const { message } = await ffmpegCamera(await address())
      .source({ send() {} }, testSignal())
      .catch((error) => error);
    expect(message).toMatch(words);
    expect(message).not.toContain("hunter");
  });

  test("a microphone's sound is resampled, and keeps its pitch", async () => {
    putOnPath(release);
    const samples = [];
    ffmpegMicrophone(files.tone)
      .source((frame) => samples.push(...frame), testSignal())
      .catch(() => {});
    await eventually(() => expect(samples.length).toBeGreaterThan(9600));
    expect(pitchOf(samples.slice(-2400))).toBe(ROBOT_HZ);
  });
});

// conda-forge builds 4.4 with neither ALSA nor PulseAudio.
test("the newest ffmpeg plays to an ALSA device", async () => {
  putOnPath(FFMPEG_RELEASES.at(-1));
  const [config, played] = ["asound.conf", "played"].map((name) => join(tempFolder(), name));
  writeFileSync(config, `pcm.mouth { type file; slave.pcm { type null }; file "${played}" }`);
  process.env.ALSA_CONFIG_PATH = config;
  const signal = testSignal();
  let at = 0;
  const tone = () =>
    Int16Array.from({ length: 480 }, () => 8000 * Math.sin((2 * Math.PI * PAGE_HZ * at++) / 48000));
  ffmpegSpeaker("mouth")
    .sink((play) => every(10, signal, () => play(tone())), signal)
    .catch(() => {});
  await eventually(() => {
    const bytes = Uint8Array.from(readFileSync(played).subarray(-4800));
    expect(pitchOf([...new Int16Array(bytes.buffer)])).toBe(PAGE_HZ);
  });
});

test("a camera with a keyframe every 10 s plays from its next one, and shows nothing half decoded", async () => {
  for (const frames of slowCameras) {
    expect(await sidesOf(await eventually(() => frames[0].data))).toEqual(["red", "blue"]);
  }
  expect(readersOf("slow-h264")).toHaveLength(FFMPEG_RELEASES.length);
});
