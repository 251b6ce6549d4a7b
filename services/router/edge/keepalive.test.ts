import { afterEach, expect, jest, test } from "@jest/globals";
import { Keepalive } from "./keepalive.ts";

afterEach(() => void jest.useRealTimers());

/** `each` runs twice a second for 11 s. It gives the second of each probe, and of giving up. */
function run(each) {
  jest.useFakeTimers({ now: 0 });
  const seen = { probes: [], gaveUp: undefined };
  const keepalive = new Keepalive({
    probe: () => seen.probes.push(Date.now() / 1000),
    giveUp: () => (seen.gaveUp = Date.now() / 1000),
    now: Date.now,
    signal: new AbortController().signal,
  });
  while (Date.now() < 11_000) {
    jest.advanceTimersByTime(500);
    each(keepalive);
  }
  return seen;
}

test("a socket with messages going both ways is probed only 2 s after one way falls quiet", () => {
  const seen = run((keepalive) => {
    keepalive.heard();
    if (Date.now() <= 6500) keepalive.sent();
  });
  expect(seen).toEqual({ probes: [8.5, 10.5], gaveUp: undefined });
});

test("a caller that says nothing is given up, however much is sent to it", () => {
  expect(run((keepalive) => keepalive.sent())).toEqual({ probes: [2, 4, 6, 8], gaveUp: 10 });
});
