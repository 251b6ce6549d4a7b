import { afterEach, expect, jest, test } from "@jest/globals";
import { pino } from "pino";
import { keepTrying } from "./room.ts";

afterEach(() => jest.useRealTimers());

test("the wait between failed joins grows to a tenth of the outage, and starts anew after one that worked", async () => {
  jest.useFakeTimers();
  const life = new AbortController();
  const startsMs = [];
  let works = false;
  const running = keepTrying("a test", { log: pino({ level: "silent" }) }, life.signal, async () => {
    startsMs.push(Date.now());
    if (!works) throw new Error("no route");
  });
  const lastWaitMs = () => startsMs.at(-1) - startsMs.at(-2);

  await jest.advanceTimersByTimeAsync(4000);
  expect(lastWaitMs()).toBeLessThan(1000);
  await jest.advanceTimersByTimeAsync(600_000);
  expect(lastWaitMs() / (startsMs.at(-2) - startsMs[0])).toBeCloseTo(0.1);
  await jest.advanceTimersByTimeAsync(7_200_000);
  expect(lastWaitMs()).toBe(300_000);

  works = true;
  await jest.advanceTimersByTimeAsync(300_000);
  works = false;
  await jest.advanceTimersByTimeAsync(4000);
  expect(lastWaitMs()).toBeLessThan(1000);
  life.abort();
  await running;
});
