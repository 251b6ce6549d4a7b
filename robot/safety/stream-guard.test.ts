import { expect, test } from "@jest/globals";
import { StreamGuard } from "./stream-guard.ts";
import { streamSpecs } from "./stream-settings.ts";

const axes = ["a", "b"].map((name) => ({ name, min: -1, max: 1, rate: 1 }));
const guardOf = (kind) => new StreamGuard(streamSpecs({ arm: { kind, axes } })[0], 300);
const output = (values, cause = "command") => ({ name: "arm", values, cause });

test.each([
  ["velocity", [0, 0]],
  ["position", [0.5, -0.5]],
])("a silent bridge's %s is stopped once, 30 ms after the watchdog would have", (kind, rest) => {
  const guard = guardOf(kind);
  expect(guard.tick(5000)).toBeUndefined();
  expect(guard.pass(output([0.5, -0.5]), 1000, 1299)).toEqual(output([0.5, -0.5]));
  expect(guard.tick(1329)).toBeUndefined();
  expect(guard.tick(1330)).toEqual(output(rest, "watchdog"));
  expect([guard.tick(1400), guard.halt("bridge_ended"), guard.deadlineMs]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test.each([
  ["is late", [0, 0], 300],
  ["is too short", [0], 0],
  ["holds no number", [0, Number.NaN], 0],
])("an output that %s is dropped, and as a stop it holds the last position", (_why, values, ageMs) => {
  const guard = guardOf("position");
  guard.pass(output([0.5, 0.5]), 1000, 1000);
  expect(guard.pass(output(values), 1000, 1000 + ageMs)).toBeUndefined();
  expect(guard.pass(output(values, "stop"), 1000, 1000 + ageMs)).toEqual(output([0.5, 0.5], "stop"));
});

test("a velocity is clamped, and its stop is zero whatever the bridge says", () => {
  const guard = guardOf("velocity");
  expect(guard.pass(output([2, -2]), 0, 0)).toEqual(output([1, -1]));
  expect(guard.pass(output([1, 1], "stop"), 0, 0)).toEqual(output([0, 0], "stop"));
});

test("a position may start outside its range but go no further, and is held where the bridge says", () => {
  const guard = guardOf("position");
  expect(guard.pass(output([0, 0], "stop"), 0, 0)).toBeUndefined();
  expect(guard.pass(output([2, -2]), 0, 0)).toEqual(output([2, -2]));
  expect(guard.pass(output([3, -3]), 0, 0)).toEqual(output([2, -2]));
  expect(guard.pass(output([1.9, -1.9], "stop"), 0, 0)).toEqual(output([1.9, -1.9], "stop"));
});
