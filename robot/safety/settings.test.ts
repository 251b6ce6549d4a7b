import { expect, test } from "@jest/globals";
import { driveSettings } from "./settings.ts";

test("settings that are left out take the documented defaults", () => {
  expect(driveSettings({ boost: undefined })).toEqual({
    maxLinear: 0.8,
    maxAngular: 1,
    boost: 1,
    watchdogMs: 300,
    publishHz: 30,
    maxAgeMs: 500,
    maxVideoAgeMs: 700,
    stopWithinMs: 1500,
    needsPicture: false,
    maxReverse: 0.4,
    fullSpeedDelayMs: 250,
    braking: 1,
    reactionMs: 100,
  });
});

test.each([
  ["maxLinear", 0, 100],
  ["maxAngular", 0, 100],
  ["boost", 1, 100],
  ["watchdogMs", 50, 3000],
  ["publishHz", 1, 100],
  ["maxAgeMs", 100, 10_000],
  ["maxVideoAgeMs", 100, 60_000],
  ["stopWithinMs", 100, 60_000],
])("%s is taken from %d to %d, and refused by name otherwise", (name, least, most) => {
  const settle = (value) => driveSettings({ watchdogMs: 3000, publishHz: 100, [name]: value })[name];
  expect([settle(least), settle(most)]).toEqual([least, most]);
  for (const value of [least - 1, most + 1, Number.NaN, String(most)]) {
    expect(() => settle(value)).toThrow(`${name} is ${value}: give a number from ${least} to ${most}`);
  }
});

test("a watchdog that one late command would trip is refused", () => {
  expect(driveSettings({ watchdogMs: 200, publishHz: 10 }).watchdogMs).toBe(200);
  expect(() => driveSettings({ watchdogMs: 199, publishHz: 10 })).toThrow(
    /shorter than two commands at 10 Hz/,
  );
});
