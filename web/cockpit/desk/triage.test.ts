import { expect, test } from "@jest/globals";
import { HealthLevel, Motion } from "../../sdk/index.ts";
import { arrange, troublesOf } from "./triage.ts";

const moving = { motion: Motion.MOVING, linksDown: [], roundTripMs: 299 };
const ROBOTS = {
  "r-10": { status: moving, drive: { driver: { name: "Ada" } } },
  "r-9": { health: { worst: { level: HealthLevel.OK }, battery: { level: HealthLevel.OK } } },
  slow: { status: { linksDown: [], roundTripMs: 300 } },
  gone: { online: false, lastSeen: {} },
  latched: { drive: { latch: { by: "Bo" } } },
  flat: { health: { battery: { level: HealthLevel.ERROR } }, drive: { latch: { by: "Bo" } } },
  frozen: { silent: true, status: moving, drive: { alarm: {} } },
  rolling: { drive: { movingByItself: true, latch: { by: "Cy" } } },
  working: { drive: { movingByItself: true } },
  unreached: { online: false, pendingStop: { by: "Bo" } },
  stuck: {},
  runaway: { drive: { alarm: {} } },
};
const entries = Object.entries(ROBOTS).map(([id, fields]) => {
  const robot = { id, online: true, ...fields };
  return { robot, troubles: troublesOf(robot, id === "stuck" ? "A gate is shut" : undefined) };
});

test("robots sort by their most urgent trouble, then by name with numbers in order", () => {
  expect(arrange(entries, "All", "").join(" ")).toBe(
    "rolling runaway stuck unreached frozen flat latched gone slow r-9 r-10 working",
  );
});

test.each([
  ["All", " ADA ", ["r-10"]],
  ["All", "gate", ["stuck"]],
  ["All", "bo battery", ["flat"]],
  ["Moving", "", ["r-10"]],
  ["Offline", "", ["unreached", "gone"]],
  ["Needs attention", "r-", []],
])("the filter %s with the search %j", (filter, search, ids) => {
  expect(arrange(entries, filter, search)).toEqual(ids);
});

test("what a silent robot said earlier is not shown", () => {
  expect(troublesOf({ online: true, ...ROBOTS.frozen }).map(({ text }) => text)).toEqual(["Not answering"]);
});
