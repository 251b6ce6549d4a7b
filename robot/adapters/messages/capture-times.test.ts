import { expect, test } from "@jest/globals";
import { captureTimer } from "./capture-times.ts";

const WALL_MS = 1_800_000_000_000;
const stampOf = (ms) => ({ sec: Math.floor(ms / 1000), nanosec: Math.round((ms % 1000) * 1e6) });
const image = (ms) => ({ header: { stamp: stampOf(ms) } });

/** The ages of pictures that arrive ten times a second. Each function takes the time since the first. */
function ages({ stamp, simulated, wall = (ms) => WALL_MS + ms, message = image, seconds = 10 }) {
  const timer = captureTimer();
  return Array.from({ length: seconds * 10 + 1 }, (_, index) => {
    const ms = index * 100;
    const arrival = { monotonicMs: 5000 + ms, wallMs: wall(ms), simulatedMs: simulated?.(ms) };
    return arrival.monotonicMs - timer(message(stamp(ms)), arrival);
  });
}

test.each([
  ["a header", 0, image],
  ["a header from a clock that is behind", -30_000, image],
  ["a header from a clock that is ahead", 30_000, image],
  ["Foxglove's timestamp", 0, (ms) => ({ timestamp: stampOf(ms) })],
  ["libbot's utime", 0, (ms) => ({ utime: BigInt(ms * 1000) })],
])("a backlog shows in %s, and is over when the pictures have caught up", (_name, offsetMs, message) => {
  const stamp = (ms) => WALL_MS + offsetMs + (ms <= 4000 ? ms / 2 : ms);
  const found = ages({ stamp, message });
  expect(found[40]).toBeCloseTo(2000, -1);
  expect(found[41]).toBeCloseTo(0, -1);
});

test("on simulated time a picture is as old as its stamp says, even if it was always so late", () => {
  expect(ages({ stamp: (ms) => 1000 + ms, simulated: (ms) => 3000 + ms }).at(-1)).toBeCloseTo(2000);
});

test.each([
  ["zero", { stamp: () => 0 }],
  ["zero, on simulated time", { stamp: () => 0, simulated: (ms) => 42_000 + ms }],
  ["missing", { stamp: () => 0, message: () => ({}) }],
  ["set once", { stamp: () => WALL_MS }],
  ["whole seconds", { stamp: (ms) => WALL_MS + ms - (ms % 1000) }],
  ["of a clock that drifts", { stamp: (ms) => WALL_MS + ms * 0.9996, seconds: 600 }],
  ["of a clock that is set back", { stamp: (ms) => WALL_MS + ms - (ms > 5000 ? 3000 : 0) }],
  ["steady while the robot's clock is set", { stamp: (ms) => WALL_MS + ms, wall: (ms) => WALL_MS + 3 * ms }],
  ["of a slow simulation", { stamp: (ms) => 1000 + ms / 4, simulated: (ms) => 1000 + ms / 4 }],
  ["of a slow simulation with no /clock", { stamp: (ms) => 1000 + ms / 4 }],
  ["of a simulation that starts again", { stamp: (ms) => ms % 4000, simulated: (ms) => ms % 4000 }],
  ["of the wall clock, on simulated time", { stamp: (ms) => WALL_MS + ms, simulated: (ms) => ms / 4 }],
])("pictures stay new when their stamps are %s", (_name, camera) => {
  expect(ages(camera).filter((ageMs) => !(ageMs >= 0 && ageMs < 1))).toEqual([]);
});
