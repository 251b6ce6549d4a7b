import { afterEach, expect, jest, test } from "@jest/globals";
import { paced } from "./paced.ts";

afterEach(() => void jest.useRealTimers());

/** Data comes every 20 ms for 10 s, to a page whose every frame keeps it busy for `frameMs`. */
function drawnOf(frameMs: number) {
  jest.useFakeTimers();
  let busyMs = 0;
  const { now } = performance;
  performance.now = () => now() + busyMs;
  globalThis.requestAnimationFrame = (callback) =>
    setTimeout(() => {
      callback(0);
      busyMs += frameMs;
    }, 8);
  const drawn: number[] = [];
  let newest = 0;
  const request = paced(() => drawn.push(newest));
  while (newest < 500) {
    newest++;
    request();
    jest.advanceTimersByTime(20);
  }
  jest.runAllTimers();
  return drawn;
}

test("a quick page draws every value", () => {
  expect(drawnOf(1)).toHaveLength(500);
});

test.each([
  [25, 80, 100],
  [500, 40, 50],
])(
  "a page whose frames take %i ms draws less often, and ends on the newest value",
  (frameMs, least, most) => {
    const drawn = drawnOf(frameMs);
    expect(drawn.length).toBeGreaterThanOrEqual(least);
    expect(drawn.length).toBeLessThanOrEqual(most);
    expect([drawn[0], drawn.at(-1)]).toEqual([1, 500]);
  },
);
