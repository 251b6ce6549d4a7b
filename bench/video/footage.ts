/** The camera's pictures: 720p JPEG frames, made beforehand, whose top rows are replaced by the time. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { output } from "../../test/support/process.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";

export const [WIDTH, HEIGHT, HZ, BITRATE] = [1280, 720, 30, 2_500_000];
export const CAMERA_URL = "http://127.0.0.1:8080/camera";
/** The time is drawn in two bands, low bits first. Each has a cell for each bit, then the same cells inverted. */
export const CODE = { bands: 2, bits: 10, rows: 32, ticksPerMs: 4 };
export const CODE_PERIOD_MS = 2 ** (CODE.bands * CODE.bits) / CODE.ticksPerMs;
/** Slightly off the screen's rate, as a real camera is, so that every phase between the two is sampled. */
export const FRAME_INTERVAL_MS = 1000 / (HZ - 0.3);
export const FRAMES = 60;
export const DATA = process.env.REINS_TEST_DATA ?? join(PACKAGE_ROOT, "..", "shared", "data");
export const RECORDING = join(DATA, "recordings", "droid-899-cam2.mp4");
export const FOOTAGE = existsSync(RECORDING) ? "a teleoperated arm (DROID)" : "ffmpeg's test pattern";

/** With slice threads ffmpeg restarts its coding at each row of blocks, so rows of two JPEGs can be mixed. */
const JPEG = "-c:v mjpeg -pix_fmt yuvj420p -q:v 4 -huffman default -threads 2 -thread_type slice".split(" ");
export const BLOCK_ROWS = 16;

const ffmpeg = (...args) => output(["ffmpeg", ...args].map(String));

/** Which frame the camera shows at a time of the monotonic clock. The footage plays forwards and backwards. */
export function frameAt(timeMs: number): number {
  const step = Math.floor(timeMs / FRAME_INTERVAL_MS) % (2 * FRAMES - 2);
  return Math.min(step, 2 * FRAMES - 2 - step);
}

/** Writes the frames, their luma and the bands into the folder. */
export async function prepareFootage(folder: string): Promise<void> {
  const input = existsSync(RECORDING)
    ? ["-ss", 4, "-i", RECORDING]
    : ["-f", "lavfi", "-i", `testsrc2=${WIDTH}x${HEIGHT}`];
  // A sensor's noise, which scaling a small recording up would lack.
  const filter = `scale=${WIDTH}:${HEIGHT},noise=c0s=3:c0f=t,setpts=N/${HZ}/TB`;
  const frames = ["-start_number", 0, join(folder, "%d.jpg")];
  await ffmpeg(
    "-stream_loop",
    -1,
    ...input,
    "-vf",
    filter,
    "-r",
    HZ,
    "-frames:v",
    FRAMES,
    ...JPEG,
    ...frames,
  );
  const luma = ["-vf", "format=yuv420p,extractplanes=y", "-f", "rawvideo", join(folder, "luma")];
  await Promise.all([ffmpeg("-i", frames[2], ...luma), prepareBands(folder)]);
}

/** One tall JPEG with a row of blocks for each value of a band. */
async function prepareBands(folder: string): Promise<void> {
  const { bits } = CODE;
  const cells = Uint8Array.from({ length: 2 ** bits * 2 * bits }, (_, index) => {
    const [value, cell] = [Math.floor(index / (2 * bits)), index % (2 * bits)];
    return ((value >> (cell % bits)) & 1) === (cell < bits ? 1 : 0) ? 255 : 0;
  });
  writeFileSync(join(folder, "cells"), cells);
  const input = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", `${2 * bits}x${2 ** bits}`];
  const enlarge = ["-vf", `scale=${WIDTH}:${2 ** bits * BLOCK_ROWS}:flags=neighbor`];
  await ffmpeg(...input, "-i", join(folder, "cells"), ...enlarge, ...JPEG, join(folder, "bands.jpg"));
}

export interface Still {
  captureMs: number;
  width: number;
  height: number;
  /** In base64, from 16 to 235. */
  luma: string;
}

/** Of the luma below the bands, against the camera's own frame. A smaller picture is scaled up, as on a screen. */
export async function psnrOf(folder: string, stills: Still[]): Promise<number[]> {
  const sources = readFileSync(join(folder, "luma"));
  const [from, to] = [(CODE.bands * CODE.rows + BLOCK_ROWS) * WIDTH, (HEIGHT - BLOCK_ROWS) * WIDTH];
  const measure = async ({ captureMs, width, height, luma }: Still) => {
    const source = sources.subarray(frameAt(captureMs) * WIDTH * HEIGHT);
    const seen = await sharp(Buffer.from(luma, "base64"), { raw: { width, height, channels: 1 } })
      .resize(WIDTH, HEIGHT, { fit: "fill" })
      .toColourspace("b-w")
      .raw()
      .toBuffer();
    let squares = 0;
    for (let at = from; at < to; at++) squares += (seen[at] - source[at]) ** 2;
    return 10 * Math.log10((255 ** 2 * (to - from)) / Math.max(squares, 1));
  };
  return Promise.all(stills.map(measure));
}
