/** The benchmark's pictures: 720p30 footage, with the time drawn in its top rows. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { monotonicMs } from "../../lib/clock/monotonic.ts";
import { PACKAGE_ROOT } from "../../lib/state/package.ts";
import { output } from "../../test/support/process.ts";

export const [WIDTH, HEIGHT, HZ, BITRATE] = [1280, 720, 30, 2_500_000];
/** The time in tenths of a millisecond, then its inverse, one cell to a bit. */
export const TIME_CODE = { bits: 20, ticksPerMs: 10, rows: 16 };

const FRAMES = 60;
const FRAME_BYTES = WIDTH * HEIGHT * 1.5;
const RECORDING = join(PACKAGE_ROOT, "../shared/data/recordings/droid-899-cam2.mp4");

/** Writes raw.yuv and coded.mp4, and says what they show. */
export async function prepareFootage(folder: string): Promise<string> {
  const real = existsSync(RECORDING);
  const input = real ? ["-ss", "4", "-i", RECORDING] : ["-f", "lavfi", "-i", `testsrc2=${WIDTH}x${HEIGHT}`];
  // A sensor's noise, which scaling a small recording up would lack.
  const filter = `scale=${WIDTH}:${HEIGHT},noise=c0s=3:c0f=t,setpts=N/${HZ}/TB,format=yuv420p`;
  const raw = join(folder, "raw.yuv");
  await output(
    ["ffmpeg", "-stream_loop", "-1", ...input, "-vf", filter, "-r", HZ, "-frames:v", FRAMES, raw].map(String),
  );
  const encode = `-c:v libx264 -preset ultrafast -tune zerolatency -g ${HZ} -b:v ${BITRATE}`.split(" ");
  await output([
    "ffmpeg",
    "-s",
    `${WIDTH}x${HEIGHT}`,
    "-r",
    `${HZ}`,
    "-i",
    raw,
    ...encode,
    join(folder, "coded.mp4"),
  ]);
  return real ? "a teleoperated arm (DROID), scaled up" : "ffmpeg's test pattern";
}

/** Plays the footage forwards and backwards, as I420, for ever. */
export function film(folder: string, onFrame: (data: Uint8Array) => void): void {
  const all = readFileSync(join(folder, "raw.yuv"));
  const frames = Array.from(
    { length: FRAMES },
    (_, index) => new Uint8Array(all.subarray(index * FRAME_BYTES, (index + 1) * FRAME_BYTES)),
  );
  const loop = [...frames, ...frames.slice(1, -1).reverse()];
  // A hair off the screen's rate, as a real camera is, so that every phase between the two is sampled.
  const intervalMs = 1000 / (HZ - 0.3);
  const startMs = monotonicMs();
  const shoot = (count: number): void => {
    const frame = loop[count % loop.length] as Uint8Array;
    drawTime(frame, monotonicMs());
    onFrame(frame);
    const next = Math.max(count + 1, Math.floor((monotonicMs() - startMs) / intervalMs));
    setTimeout(shoot, startMs + next * intervalMs - monotonicMs(), next);
  };
  shoot(0);
}

function drawTime(luma: Uint8Array, nowMs: number): void {
  const { bits, ticksPerMs, rows } = TIME_CODE;
  const ticks = Math.round(nowMs * ticksPerMs) % 2 ** bits;
  const cellWidth = WIDTH / bits / 2;
  for (let cell = 0; cell < 2 * bits; cell++) {
    const lit = ((ticks >> (cell % bits)) & 1) === (cell < bits ? 1 : 0);
    luma.fill(lit ? 235 : 16, cell * cellWidth, (cell + 1) * cellWidth);
  }
  for (let row = 1; row < rows; row++) luma.copyWithin(row * WIDTH, 0, WIDTH);
}
