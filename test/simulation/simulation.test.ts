import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { output } from "../support/process.ts";
import { ARM_BUGS } from "./arm.ts";
import { BUGS } from "./bugs.ts";
import { simulate } from "./simulate.ts";

/** In a process of its own, since the simulation runs ten times slower inside jest. */
const run = (file, ...args) =>
  output([process.execPath, fileURLToPath(new URL(file, import.meta.url)), ...args]);

test("a million steps under bad networks, freezes and restarts break no rule, and meet every kind of stop", async () => {
  const stops =
    "command local watchdog local_watchdog video stop emergency_stop released lease_expired link_lost";
  const expected = [
    ...`${stops} handed_over taken move_done`.split(" ").map((cause) => `output ${cause}`),
    ...["order", "invalid", "stale", "epoch", "blocked", "video", "needs_neutral"].map(
      (why) => `dropped ${why}`,
    ),
    ...["held", "stale", "recent_stop", "emergency_stop", "local"].map((why) => `refused ${why}`),
    ...["taken", "session_ended"].map((why) => `cancel ${why}`),
    ...["needs_silence", "held", "local", "emergency_stop"].map((why) => `unpublished ${why}`),
    ...["not_stopped", "stop_unseen"].map((what) => `alarm ${what}`),
    ..."key reverse rear_view looking_back delay acceleration obstacle sensor_silent creep"
      .split(" ")
      .map((name) => `assist ${name}`),
    "output obstacle",
    "output base_away",
    "guard watchdog",
    "guard bridge_ended",
  ];
  const report = await run("main.ts", "--seed", "1", "--steps", "1000000");
  expect(expected.filter((what) => !report.includes(` ${what} `))).toEqual([]);
  expect(report).toContain("1000000 steps with no violation");
});

test("an arm's streams keep to their limits, and meet every kind of stop", async () => {
  const stops = "released watchdog video stop emergency_stop local no_joint_states stream_conflict";
  const expected = [
    ...stops.split(" ").map((cause) => `output ${cause}`),
    "guard watchdog",
    "guard bridge_ended",
  ];
  const report = await run("main.ts", "--arm", "--seed", "1", "--steps", "400000");
  expect(expected.filter((what) => !report.includes(` stream ${what} `))).toEqual([]);
  expect(report).toContain("400000 steps with no violation");
});

test("a seed repeats its run", () => {
  expect(simulate(2, 20_000)).toEqual(simulate(2, 20_000));
});

describe("the checker names the seed, and notices when", () => {
  let verdicts;
  beforeAll(async () => {
    verdicts = JSON.parse(await run("bugs-main.ts"));
  }, 180_000);

  test.each(Object.entries({ ...BUGS, ...ARM_BUGS }))("%s", (name, [, violation]) => {
    expect(verdicts[name]).toMatch(new RegExp(`^seed 3, step \\d+: .*(${violation.source})`));
  });
});
