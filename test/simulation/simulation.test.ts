import { fileURLToPath } from "node:url";
import { expect, test } from "@jest/globals";
import { output } from "../support/process.ts";
import { BUGS } from "./bugs.ts";
import { simulate } from "./simulate.ts";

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
  // In a process of its own, since it runs ten times slower inside jest.
  const main = fileURLToPath(new URL("main.ts", import.meta.url));
  const report = await output([process.execPath, main, "--seed", "1", "--steps", "1000000"]);
  expect(expected.filter((what) => !report.includes(` ${what} `))).toEqual([]);
  expect(report).toContain("1000000 steps with no violation");
});

test("a seed repeats its run", () => {
  expect(simulate(2, 20_000)).toEqual(simulate(2, 20_000));
});

test.each(Object.entries(BUGS))(
  "the checker notices when %s, and names the seed",
  (_name, [bug, violation]) => {
    expect(() => simulate(3, 1_000_000, bug)).toThrow(
      new RegExp(`^seed 3, step \\d+: .*(${violation.source})`),
    );
  },
);
