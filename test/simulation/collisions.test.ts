import { fileURLToPath } from "node:url";
import { expect, test } from "@jest/globals";
import { output } from "../support/process.ts";

test("a reckless driver among posts and walls touches nothing with the guard, and often without", async () => {
  const main = fileURLToPath(new URL("collisions-main.ts", import.meta.url));
  const { guarded, unguarded } = JSON.parse(await output([process.execPath, main]));
  expect(guarded.collided).toEqual([]);
  expect(guarded.metres / guarded.runs).toBeGreaterThan(2);
  expect(unguarded.collided.length).toBeGreaterThan(unguarded.runs / 2);
});
