import { expect, test } from "@jest/globals";
import { numberAt, numericFields } from "./fields.ts";

test("every suggested field can be read, one with a dot in its name too", () => {
  const message = { name: "x", ticks: 7n, on: true, "cpu.0": { load: 0.5 }, ranges: Float32Array.of(2) };
  const read = numericFields(message).map((path) => [path, numberAt(message, path)]);
  expect(Object.fromEntries(read)).toEqual({ ticks: 7, on: 1, "cpu.0.load": 0.5, "ranges.0": 2 });
  expect(numberAt(4, numericFields(4)[0])).toBe(4);
});

test("a long list suggests a few items, any of it can be read, and text is no number", () => {
  const message = { ranges: new Float32Array(100_000).fill(3), label: "12" };
  expect(numericFields(message)).toHaveLength(8);
  expect(["ranges.99999", "label", "none"].map((path) => numberAt(message, path))).toEqual([
    3,
    undefined,
    undefined,
  ]);
});
