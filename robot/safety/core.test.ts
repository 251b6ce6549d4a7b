import { describe, expect, test } from "@jest/globals";
import { caller, coreOnClock, FORWARD, NEUTRAL } from "../../test/support/safety-core.ts";
import { SafetyCore } from "./core.ts";
import { driveSettings } from "./settings.ts";

test("a robot that nobody drives is asked to do nothing", () => {
  expect(coreOnClock().core.step({ kind: "tick" }, 5000)).toEqual([]);
});

test("ticks are needed only while a driver or the pad has control", () => {
  const [driven, padded] = [coreOnClock(), coreOnClock()];
  expect(driven.core.needsTicks).toBe(false);
  driven.acquire("Ada");
  padded.pad(0.1);
  expect([driven.core.needsTicks, padded.core.needsTicks]).toEqual([true, true]);
});

describe("a stop", () => {
  test("gives a zero and cancels, even at rest with no driver", () => {
    const robot = coreOnClock();
    robot.stop("Bob");
    expect([robot.outputs(), robot.take("cancel").length, robot.take("latch")]).toEqual([["0 stop"], 1, []]);
    expect(robot.core.state).toMatchObject({ epoch: 1, lastStop: { message: "Bob stopped the robot." } });
  });

  test("drops what was on its way, and then wants a neutral of the new epoch", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.stop("Bob");
    robot.send(NEUTRAL, { epoch: 0 });
    robot.send(NEUTRAL, { epoch: 2 });
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(["0 stop"]);
    expect(robot.listen()).toMatchObject({ epoch: 1, needsNeutral: true, cause: { code: "stop" } });
    robot.send(NEUTRAL);
    robot.send(FORWARD, { epoch: 0 });
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(["0.5 command"]);
  });
});

describe("the emergency stop", () => {
  test("stops, latches once, and lets no source move the robot", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.stop("Bob", true);
    robot.stop("Cy", true);
    robot.send(NEUTRAL);
    robot.send(FORWARD);
    robot.pad(0);
    robot.pad(0.3);
    expect(robot.outputs()).toEqual(["0 emergency_stop", "0 emergency_stop"]);
    expect([robot.take("cancel").length, robot.take("latch")]).toEqual([2, [{ kind: "latch", by: "Bob" }]]);
    expect(robot.take("judged").at(-1).refused).toBe("blocked");
    expect(robot.listen().cause.message).toMatch(/latched by Bob/);
  });

  test("starts latched when it was left so, whoever by", () => {
    const robot = coreOnClock({ latchedBy: "" });
    robot.pad(0.3);
    robot.move("Ada");
    expect([robot.outputs(), robot.told("refused")]).toEqual([[], ["Ada's move emergency_stop"]]);
    robot.reset();
    expect(robot.take("latch")).toEqual([{ kind: "latch", by: undefined }]);
  });

  test("moves nothing by being reset: held keys and a held pad start again from neutral", () => {
    const robot = coreOnClock({ latchedBy: "Bob" });
    robot.acquire("Ada");
    robot.send(NEUTRAL);
    robot.reset();
    robot.send(FORWARD);
    expect(robot.beacon).toMatchObject({ epoch: 1, needsNeutral: true, cause: undefined });
    robot.stop("Bob", true);
    robot.pad(0.3);
    robot.reset();
    robot.pad(0.3);
    expect(robot.outputs()).toEqual(["0 emergency_stop"]);
    robot.pad(0);
    robot.pad(0.3);
    expect(robot.outputs()).toEqual(["0.3 local"]);
  });

  test("is not cleared by a reset that was sent before it was last pressed", () => {
    const robot = coreOnClock();
    robot.stop("Bob", true);
    robot.wait(100);
    robot.stop("Cy", true);
    for (const echoMs of [robot.now - 1, Number.NaN]) robot.reset(echoMs);
    expect(robot.core.state.latchedBy).toBe("Bob");
  });

  test("leaves a driver alone when it is reset while clear", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.reset();
    expect([robot.core.state.epoch, robot.take("latch")]).toEqual([0, []]);
  });
});

describe("the pad on the robot", () => {
  test("takes over at once, through zero, within the limits, and shuts the driver out", () => {
    const robot = coreOnClock({ boost: 2 });
    robot.drive();
    robot.pad(9);
    robot.send(NEUTRAL);
    robot.send(FORWARD);
    robot.pad(0.1);
    expect(robot.outputs()).toEqual(["0 local", "1.6 local", "0.1 local"]);
    expect(robot.listen().cause.code).toBe("local");
  });

  test("takes nothing while it is neutral or unsound", () => {
    const robot = coreOnClock();
    robot.drive();
    for (const vx of [0, Number.NaN, Infinity]) robot.pad(vx);
    expect([robot.outputs(), robot.core.state.local]).toEqual([[], false]);
  });

  test("holds until it has been neutral for 2 s, and then the driver starts from neutral", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.pad(0.1);
    robot.forget();
    robot.pad(0);
    robot.wait(1999, () => robot.pad(0));
    expect([robot.outputs(), robot.core.state.local]).toEqual([["0 local"], true]);
    robot.wait(1);
    expect(robot.beacon).toMatchObject({ epoch: 2, needsNeutral: true, cause: undefined });
    robot.send(NEUTRAL);
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(["0.5 command"]);
  });

  test("drives on whatever becomes of the remote driver", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.pad(0.1);
    robot.forget();
    robot.alive.clear();
    robot.wait(4000, () => robot.pad(0.1));
    expect([new Set(robot.outputs()), robot.told("ended")]).toEqual([
      new Set(["0.1 local"]),
      ["Ada lease_expired"],
    ]);
  });

  test("has a watchdog of its own, and lets go 2 s after it", () => {
    const robot = coreOnClock();
    robot.pad(0.1);
    robot.wait(299);
    expect(robot.outputs()).toEqual(["0.1 local"]);
    robot.wait(1);
    expect(robot.outputs()).toEqual(["0 local_watchdog"]);
    robot.wait(1999);
    expect(robot.core.state.local).toBe(true);
    robot.wait(1);
    expect(robot.core.state.local).toBe(false);
  });

  test.each([
    [999, ["0.1 local", "0.1 local"]],
    [1000, []],
  ])("that returns from %d ms out of range with its stick forward gives %j", (gapMs, outputs) => {
    const robot = coreOnClock();
    robot.pad(0.1);
    robot.wait(gapMs);
    robot.forget();
    robot.pad(0.1);
    robot.wait(100);
    robot.pad(0.1);
    expect(robot.outputs()).toEqual(outputs);
  });

  test("obeys a stop until it has been neutral, gaps or not", () => {
    const robot = coreOnClock();
    robot.pad(0.1);
    robot.stop("Bob");
    robot.pad(0.1);
    robot.wait(400);
    robot.pad(0.1);
    expect([robot.outputs(), robot.core.state.lastStop.code]).toEqual([["0.1 local", "0 stop"], "stop"]);
    robot.pad(0);
    robot.pad(0.2);
    expect(robot.outputs()).toEqual(["0.2 local"]);
  });

  test("does not resume from a gap in which a stop came", () => {
    const robot = coreOnClock();
    robot.pad(0.1);
    robot.wait(400);
    robot.stop("Bob");
    robot.pad(0.1);
    expect(robot.outputs().at(-1)).toBe("0 stop");
  });

  test("that rested through a stop needs no neutral after it", () => {
    const robot = coreOnClock();
    robot.stop("Bob");
    robot.pad(0.1);
    expect(robot.outputs()).toEqual(["0 stop", "0.1 local"]);
  });

  test("is zeroed at shutdown", () => {
    const robot = coreOnClock();
    robot.pad(0.1);
    robot.step({ kind: "shutdown" });
    expect(robot.outputs()).toEqual(["0.1 local", "0 shutdown"]);
  });
});

test("a new core asks for nothing, and has no streams unless it is given some", () => {
  const core = new SafetyCore({
    settings: driveSettings({}),
    streams: [],
    generation: 0n,
    latchedBy: undefined,
  });
  expect(core.step({ kind: "tick" }, 0)).toEqual([]);
  const effects = core.step({ kind: "acquire", caller: caller("Ada"), blind: true, contest: "none" }, 0);
  expect(effects.at(-1).beacon.streams).toEqual([]);
});
