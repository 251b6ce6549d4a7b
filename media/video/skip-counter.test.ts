import { expect, test } from "@jest/globals";
import { SkipCounter } from "./skip-counter.ts";

test("a picture counts as skipped once a later one has become a frame", () => {
  const counter = new SkipCounter();
  const take = (...times) => {
    for (const ms of times) counter.picture(ms);
  };
  take(1, 2, 3);
  expect(counter.frame(2)).toBe(0);
  take(4, 5, 6);
  expect([3, 6, 6].map((ms) => counter.frame(ms))).toEqual([0, 2, 0]);
  // Passthrough gives the frame first.
  expect(counter.frame(7)).toBe(0);
  take(7);
  expect(counter.frame(8)).toBe(0);
  take(...Array.from({ length: 5000 }, (_, at) => 9 + at));
  expect(counter.frame(5008)).toBe(4999);
});
