import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { idealFrames, readTrace, traceWindow } from "../../bench/video/trace.ts";
import { madeUpTrace, simulateVideo } from "../../test/support/simulated-video.ts";
import { RateControl } from "./rate-control.ts";

const LINKS = join(process.env.REINS_TEST_DATA ?? "", "links");
const WIDE = madeUpTrace(() => 50e6, 1000);

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];

function run(forward, { fromMs = 2000, ...options } = {}) {
  const samples = simulateVideo({ forward, back: WIDE, durationMs: 20_000, ...options }).filter(
    ({ atMs }) => atMs >= fromMs,
  );
  const of = (field, share) =>
    quantile(
      samples.map((sample) => sample[field]),
      share,
    );
  const keyframes = samples.at(-1).keyframes - samples[0].keyframes;
  return { ageMs: of("ageMs", 0.95), bitrate: of("bitrate", 0.5), width: of("width", 0.1), keyframes };
}

test.each([
  ["a wide link", {}, 100],
  ["a long way", { delayMs: 150 }, 230],
  ["a link whose frames are often late", { jitterMs: 60 }, 150],
  ["a link that loses a quarter of the reports", { reportLoss: 0.25 }, 100],
  ["a page that is short of processor time", { pausesMs: { page: 400 } }, 350],
  ["a machine that is short of it for all", { pausesMs: { robot: 80, hub: 80, page: 80 } }, 220],
])("%s keeps the full picture, with no keyframe", (_title, options, mostAgeMs) => {
  const { ageMs, bitrate, width, keyframes } = run(WIDE, options);
  expect({ width, keyframes }).toEqual({ width: 1280, keyframes: 0 });
  expect(bitrate).toBeGreaterThan(2e6);
  expect(ageMs).toBeLessThan(mostAgeMs);
});

test.each([2e6, 1e6, 300e3])(
  "two seconds after a link falls to %i bit/s, the picture is fresh and fills most of it",
  (rate) => {
    const { ageMs, bitrate, keyframes } = run(
      madeUpTrace((ms) => (ms < 3000 ? 20e6 : rate)),
      { fromMs: 5000 },
    );
    expect(ageMs).toBeLessThan(200);
    expect(bitrate).toBeGreaterThan(0.65 * rate);
    expect(keyframes).toBeLessThan(3);
  },
);

test("a still scene keeps its size on a wide link whose frames are often very late", () => {
  expect(run(WIDE, { jitterMs: 150, sceneBitrate: 150_000 })).toMatchObject({ width: 1280, keyframes: 0 });
});

test("three seconds after a link widens, the picture is whole again", () => {
  const { bitrate, width } = run(
    madeUpTrace((ms) => (ms < 5000 ? 300e3 : 20e6)),
    { fromMs: 8000 },
  );
  expect([bitrate > 2e6, width]).toEqual([true, 1280]);
});

test("half a second after an outage, nothing old is left in the link", () => {
  const link = madeUpTrace((ms) => (ms > 3000 && ms < 7000 ? 0 : 3e6));
  expect(run(link, { back: link, fromMs: 7500, durationMs: 9000 }).ageMs).toBeLessThan(200);
});

test("while only the reports are cut off, the picture stays fresh enough to drive by", () => {
  const back = madeUpTrace((ms) => (ms > 3000 && ms < 8000 ? 0 : 1e6));
  expect(run(WIDE, { back, fromMs: 3000, durationMs: 8000 }).ageMs).toBeLessThan(300);
});

test("a page that reports but shows nothing gets a keyframe at a lower rate, and a silent one does not", () => {
  const [reporting, silent] = [new RateControl(2e6), new RateControl(2e6)];
  for (const control of [reporting, silent]) {
    control.hear([], 1000);
    control.sent(90, 50_000, 1000);
  }
  reporting.hear([], 1990);
  expect([reporting.takeStall(2000), reporting.takeStall(2033), silent.takeStall(2000)]).toEqual([
    true,
    false,
    false,
  ]);
  expect(reporting.bitrate).toBe(1e6);
});

test.each([
  ["in time, to a busy decoder", 1020, 2e6],
  ["late", 1900, 1e6],
])("after a stall whose frames came %s, the rate is as the link allows", (_title, arrivalMs, bitrate) => {
  const control = new RateControl(2e6);
  control.sent(0, 50_000, 900);
  control.hear([{ timestamp: 0, arrivalMs: 920 }], 950);
  control.sent(90, 50_000, 1000);
  control.hear([], 1990);
  expect(control.takeStall(2000)).toBe(true);
  control.hear([{ timestamp: 90, arrivalMs }], 2010);
  expect(control.bitrate / bitrate).toBeCloseTo(1, 1);
});

test("on a lossy link, frames go on while an earlier one waits for a lost packet", () => {
  const control = new RateControl(2e6);
  control.sent(0, 60_000, 0);
  control.hear([{ timestamp: 0, arrivalMs: 20 }], 40);
  control.frameBits(40, 30, Infinity);
  for (const nowMs of [40, 70, 100, 130]) control.sent(90 * nowMs, 60_000, nowMs);
  const bitsOf = (path) => control.frameBits(160, 20, Infinity, path);
  expect([bitsOf({}), bitsOf({ lossy: true })]).toEqual([0, 100_000]);
});

test("reports of unknown frames and impossible times change nothing", () => {
  const control = new RateControl(2e6);
  for (const timestamp of [90, 180, 270]) control.sent(timestamp, 50_000, 0);
  control.hear(
    [
      { timestamp: 7, arrivalMs: 1 },
      { timestamp: 180, arrivalMs: Number.NaN },
      { timestamp: 270, arrivalMs: Infinity },
    ],
    50,
  );
  expect([control.bitrate, control.frameBits(1000, 20, Infinity)]).toEqual([2e6, 100_000]);
});

(existsSync(LINKS) ? test : test.skip).each(
  ["ATT-LTE-driving-2016", "TMobile-LTE-short", "TMobile-UMTS-driving"].flatMap((name) => [
    [name, "up", "down"],
    [name, "down", "up"],
  ]),
)(
  "on the recorded link %s, %s, the picture's age is near the least that the link allows",
  (name, way, wayBack) => {
    const durationMs = 120_000;
    const [forward, back] = [way, wayBack].map((end) =>
      traceWindow(readTrace(join(LINKS, `${name}.${end}.gz`)), 0, durationMs),
    );
    const ideal = idealFrames(forward, 33.4, 40);
    const idealAges = Array.from({ length: durationMs / 100 - 20 }, (_, index) => {
      const atMs = 2000 + 100 * index;
      return atMs - (ideal.findLast((frame) => frame.atMs <= atMs)?.captureMs ?? 0);
    });
    expect(run(forward, { back, durationMs, beforeHub: way === "up" }).ageMs).toBeLessThan(
      1.5 * quantile(idealAges, 0.95) + 50,
    );
  },
);
