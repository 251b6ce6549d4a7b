import { expect, test } from "@jest/globals";
import { firstGeneration, nextRun } from "./generation.ts";

test("a run's number rises although the wall clock has gone back or the stored number is lost", () => {
  expect(nextRun(1_800_000_000, 0)).toBe(1_800_000_001);
  expect(nextRun(0, 1_800_000_002_500)).toBe(1_800_000_002);
});

test("a wall clock far in the future leaves generations that fit the wire", () => {
  expect(firstGeneration(nextRun(0, 9e15))).toBe(4_000_000_000n * 2n ** 32n);
});
