import { afterEach, expect, jest, test } from "@jest/globals";
import { pino } from "pino";
import { pause } from "../../util/async/lifetime.ts";
import { keepTrying } from "./room.ts";

afterEach(() => jest.useRealTimers());

/** The wait before the last try, after this long of tries that each take `takesMs`. */
async function waitAfter(outageMs, { takesMs, fails = true }) {
  jest.useFakeTimers();
  const life = new AbortController();
  const startsMs = [];
  const running = keepTrying("a test", { log: pino({ level: "silent" }) }, life.signal, async (signal) => {
    startsMs.push(Date.now());
    await pause(takesMs, signal);
    if (fails) throw new Error("no route");
  });
  await jest.advanceTimersByTimeAsync(outageMs);
  life.abort();
  await running;
  return startsMs.at(-1) - startsMs.at(-2) - takesMs;
}

test("the wait between joins that time out grows to a tenth of the outage, and to two minutes at most", async () => {
  expect(await waitAfter(31_000, { takesMs: 30_000 })).toBeLessThan(5);
  const waitMs = await waitAfter(600_000, { takesMs: 30_000 });
  expect([waitMs > 40_000, waitMs <= 60_000]).toEqual([true, true]);
  expect(await waitAfter(7_200_000, { takesMs: 30_000 })).toBe(120_000);
});

test("a server that is down is asked again within a second, and a lost connection is made again at once", async () => {
  expect(await waitAfter(300_000, { takesMs: 100 })).toBeLessThan(1000);
  expect(await waitAfter(600_000, { takesMs: 30_000, fails: false })).toBeLessThan(5);
});
