import { describe, expect, test } from "@jest/globals";
import { HealthLevel } from "../../../protocol/gen/reins/v1/health_pb.ts";
import { HELP_RULES } from "../../../protocol/help.ts";
import { emptyRecord, isOpen, RecordDraft } from "./record.ts";
import { RobotRules } from "./rules.ts";

const here = (summary = {}, sessionIds = []) => ({ where: "here", summary, sessionIds });
const battery = (percent, charging = false) => here({ health: { battery: { percent, charging } } });
const WELL = battery(80);
const ERROR = here({ health: { worst: { level: HealthLevel.ERROR, name: "Lidar", message: "no data" } } });
const LATCHED = here({ drive: { latch: { by: "Ada" } } });
const OFFLINE = { where: "offline", awayMs: 5000 };
const ADA = { name: "Ada", sessionId: "ada" };

/** One robot's record, looked at once a second by a hub that can be restarted. */
function watched(enabled = HELP_RULES) {
  let [record, nowMs, rules] = [emptyRecord(), 0, new RobotRules(enabled, () => false)];
  const events = [];
  const change = (action) => {
    const draft = new RecordDraft(record, nowMs);
    action(draft);
    record = draft.record;
    events.push(...draft.events.map(({ type }) => type));
  };
  return {
    events,
    change,
    open: () => record.requests.filter(isOpen),
    all: () => record.requests,
    restart() {
      rules = new RobotRules(enabled, () => false);
    },
    see(sighting, seconds, stepMs = 1000) {
      for (let step = 0; step < seconds; step++) {
        nowMs += stepMs;
        rules.observe(sighting, record.requests.filter(isOpen), stepMs);
        change((draft) => rules.apply(draft));
      }
    },
  };
}

describe.each([
  ["low_battery", battery(20), 5, "The battery fell to 20%"],
  ["diagnostic", ERROR, 5, "Lidar: no data"],
  ["latched", LATCHED, 5, "Emergency stop by Ada"],
  ["offline", OFFLINE, 20, "The robot went offline"],
])("the rule %s", (cause, trouble, afterS, reason) => {
  test("asks once the condition has lasted, and withdraws 30 s after it ends", () => {
    const robot = watched();
    robot.see(trouble, afterS - 1);
    expect(robot.open()).toEqual([]);
    robot.see(trouble, 1);
    expect(robot.open()).toMatchObject([{ cause, reason, state: "waiting" }]);
    robot.see(WELL, 29);
    expect(robot.events).toEqual(["opened"]);
    robot.see(WELL, 1);
    expect(robot.events).toEqual(["opened", "withdrawn"]);
  });

  test.each([
    [1, 1],
    [25, 1],
    [45, 2],
    [300, 2],
  ])("flapping every %i s for two hours makes %i", (halfS, count) => {
    const robot = watched();
    for (let seconds = 0; seconds < 7200; seconds += 2 * halfS) {
      robot.see(trouble, halfS);
      robot.see(WELL, halfS);
    }
    expect(robot.events.filter((type) => type === "opened")).toHaveLength(count);
  });

  test("does not ask again after a restart or a resolve, until the condition has ended", () => {
    const robot = watched();
    robot.see(trouble, 60);
    robot.restart();
    robot.see(trouble, 60);
    robot.change((draft) => draft.resolve(draft.open[0], ADA, ""));
    robot.restart();
    robot.see(trouble, 60);
    expect(robot.events).toEqual(["opened", "resolved"]);
    robot.see(WELL, 30);
    robot.see(trouble, 60);
    expect(robot.events).toEqual(["opened", "resolved", "opened"]);
  });

  test("can be switched off", () => {
    const robot = watched(HELP_RULES.filter((rule) => rule !== cause));
    robot.see(trouble, 60);
    expect(robot.events).toEqual([]);
  });
});

test.each([
  ["a robot that redials a restarted hub", [OFFLINE, 10]],
  ["a robot that left long ago", [{ where: "offline", awayMs: 7_200_000 }, 600]],
  ["a hub that wakes from sleep", [OFFLINE, 2, 600_000]],
  ["a low battery on its charger", [battery(5, true), 600]],
  ["a warning", [here({ health: { worst: { level: HealthLevel.WARNING } } }), 600]],
])("%s makes no request", (_what, seen) => {
  const robot = watched();
  robot.see(...seen);
  robot.see(WELL, 60);
  expect(robot.events).toEqual([]);
});

test("a battery request outlasts a slightly higher reading, and what this replica cannot see", () => {
  const robot = watched(["low_battery"]);
  robot.see(battery(19), 5);
  for (const sighting of [battery(24), { where: "other_replica" }, OFFLINE, here()]) robot.see(sighting, 120);
  expect(robot.events).toEqual(["opened"]);
});

test("a claim lasts while its operator is with the robot, and lapses 10 min after they leave", () => {
  const robot = watched();
  robot.see(LATCHED, 5);
  robot.change((draft) => draft.claim(draft.open[0], ADA));
  robot.see(here({}, ["ada"]), 3600);
  robot.see(here({}, ["another"]), 599);
  expect(robot.events).toEqual(["opened", "claimed"]);
  robot.see(here({}, ["another"]), 1);
  expect(robot.events).toEqual(["opened", "claimed", "released", "withdrawn"]);
});

test("a forgotten robot's requests are withdrawn, and nothing of it is kept", () => {
  const robot = watched();
  robot.see(OFFLINE, 20);
  robot.see({ where: "forgotten" }, 10);
  expect(robot.events).toEqual(["opened", "withdrawn"]);
  robot.change((draft) => expect(draft.record).toEqual(emptyRecord()));
});

describe("a robot's asks", () => {
  const ask = (id, reason = id, ended = false) => ({ id, reason, ended });

  test("take up the request of an earlier run of the bridge, with its claim", () => {
    const robot = watched();
    robot.change((draft) => draft.followAsks([ask("first", "stuck")]));
    robot.change((draft) => draft.claim(draft.open[0], ADA));
    robot.change((draft) => draft.followAsks([]));
    robot.change((draft) => draft.followAsks([ask("second", "stuck")]));
    expect(robot.open()).toMatchObject([{ askId: "second", state: "claimed" }]);
  });

  test("are bounded in number, rate, history and length, whatever it sends", () => {
    const robot = watched();
    const many = (round) =>
      Array.from({ length: 16 }, (_, at) => ask(`${round}-${at}`, `${round} ${at}\n${"x".repeat(9999)}`));
    for (let round = 0; round < 100; round++) robot.change((draft) => draft.followAsks(many(round)));
    expect(robot.events.filter((type) => type === "opened")).toHaveLength(12);
    for (let round = 0; round < 10; round++) {
      robot.see(WELL, 60);
      robot.change((draft) => draft.followAsks(many(`later${round}`)));
    }
    expect([robot.open().length, robot.all().length]).toEqual([8, 24]);
    expect(robot.open()[0].reason).toMatch(/^later9 0 x{290}…$/);
  });
});
