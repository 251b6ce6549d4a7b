import { describe, expect, test } from "@jest/globals";
import { caller, coreOnClock, NEUTRAL } from "../../../test/support/safety-core.ts";

const twist = (vx, vy = 0, wz = 0) => ({ vx, vy, wz });

/** A driver with a picture, unless `lease` says otherwise. `ask` returns what the motors then have. */
function driving(settings, lease) {
  const robot = coreOnClock(settings);
  robot.acquire("Ada", { blind: false, ...lease });
  let output = NEUTRAL;
  const motors = () => {
    output = robot.take("output").at(-1)?.twist ?? output;
    return output;
  };
  const ask = (wish, { ageMs = 100, ...fields } = {}) => {
    robot.send(wish, { camera: "front", frameCaptureMs: robot.now - ageMs, ...fields });
    return motors();
  };
  ask(NEUTRAL);
  return { robot, ask };
}

describe("speed follows delay", () => {
  test("up to 250 ms nothing changes, and beyond it the distance driven blind stays the same", () => {
    const { robot, ask } = driving();
    expect(ask(twist(0.8, 0, 1), { ageMs: 250 })).toEqual(twist(0.8, 0, 1));
    expect(robot.listen().limit).toBeUndefined();
    expect(ask(twist(0.8, 0, 0.5), { ageMs: 500 })).toEqual(twist(0.4, 0, 0.25));
    expect(robot.listen().limit).toEqual({
      assist: "delay",
      scale: 0.5,
      message: expect.stringMatching(/delayed/),
    });
  });

  test.each([
    ["a slow command is left alone", {}, twist(0.3, 0.3, 0.4), twist(0.3, 0.3, 0.4)],
    ["strafing", {}, twist(0.2, -0.8), twist(0.1, -0.4)],
    ["turning", {}, twist(0.2, 0, -1), twist(0.1, 0, -0.5)],
    ["reversing", {}, twist(-0.8), twist(-0.2)],
    ["the boost", { boost: 2 }, twist(1.6), twist(0.8)],
    ["the boost, turning", { boost: 2 }, twist(0, 0, 2), twist(0, 0, 1)],
    ["an owner's own threshold", { fullSpeedDelayMs: 400 }, twist(0.8), twist(0.64)],
  ])("at 500 ms every limit falls alike: %s", (_what, settings, wish, output) => {
    expect(driving(settings).ask(wish, { ageMs: 500 })).toEqual(output);
  });

  test("a picture that claims to be newer than the round trip does not help", () => {
    const { robot, ask } = driving();
    expect(ask(twist(0.8), { ageMs: 0, echoMs: robot.now - 400 })).toEqual(twist(0.5));
  });

  test("speed returns by half of the limit each second", () => {
    const { robot, ask } = driving();
    ask(twist(0.8), { ageMs: 500 });
    const speeds = Array.from({ length: 6 }, () => {
      robot.wait(200);
      return ask(twist(0.8)).vx;
    });
    expect(speeds).toEqual([0.48, 0.56, 0.64, 0.72, 0.8, 0.8]);
    expect(ask(twist(0.8), { ageMs: 625 }).vx).toBe(0.32);
  });

  test("a blind lease keeps its own rules", () => {
    const { robot, ask } = driving({ rearCamera: "back" }, { blind: true });
    expect(ask(twist(0.8), { ageMs: 600, echoMs: robot.now - 450 })).toEqual(twist(0.8));
    expect(ask(twist(-0.8))).toEqual(twist(-0.4));
  });
});

describe("reverse", () => {
  test("is held to half, on the same arc, and the boost multiplies that", () => {
    const { robot, ask } = driving();
    expect(ask(twist(-0.8, 0.2, 1))).toEqual(twist(-0.4, 0.1, 0.5));
    expect(robot.listen().limit.assist).toBe("reverse");
    expect(ask(twist(-0.4))).toEqual(twist(-0.4));
    expect(robot.listen().limit).toBeUndefined();
    expect(driving({ boost: 3, maxReverse: 0.2 }).ask(twist(-2))).toEqual(twist(-0.6));
  });

  test("binds a Move, without the boost, and not the local gamepad", () => {
    const robot = coreOnClock({ boost: 2 });
    robot.move("Ada", { twist: twist(-0.8) });
    robot.pad(-1.6);
    expect(robot.outputs()).toEqual(["-0.4 command", "0 local", "-1.6 local"]);
  });

  test("a limit of zero still lets the robot go forward and turn", () => {
    const { ask } = driving({ maxReverse: 0 });
    expect([twist(0.8), twist(0, 0, 1), twist(-0.1)].map((wish) => ask(wish))).toEqual([
      twist(0.8),
      twist(0, 0, 1),
      NEUTRAL,
    ]);
  });

  test("with a rear camera it waits for that picture, without a stop", () => {
    const { robot, ask } = driving({ rearCamera: "back" });
    expect(ask(twist(0.8))).toEqual(twist(0.8));
    expect(ask(twist(-0.8))).toEqual(NEUTRAL);
    expect(robot.listen()).toMatchObject({ limit: { assist: "rear_view", scale: 0 }, needsNeutral: false });
    expect(ask(twist(-0.8), { camera: "back" })).toEqual(twist(-0.4));
    expect(ask(twist(-0.8), { camera: "back", ageMs: 701 })).toEqual(NEUTRAL);
    expect(robot.core.state.lastStop.code).toBe("video");
  });

  test("going forward while looking back is held to the reverse limit", () => {
    const { robot, ask } = driving({ rearCamera: "back", boost: 2 });
    expect(ask(twist(1.6), { camera: "back" })).toEqual(twist(0.8));
    expect(robot.listen().limit.assist).toBe("looking_back");
  });
});

describe("a key's speed limit", () => {
  const limited = (id) => ({ caller: { ...caller("Ada", id), maxSpeed: 0.5 } });

  test.each([true, false])("holds the length of the velocity, boost included (blind: %s)", (blind) => {
    const { robot, ask } = driving({ boost: 2 }, { ...limited("Ada"), blind });
    expect(ask(twist(1.2, -1.6, 2))).toEqual(twist(0.3, -0.4, 0.5));
    expect(robot.listen().limit.assist).toBe("key");
    expect(ask(twist(0, 0, 2))).toEqual(twist(0, 0, 2));
  });

  test("binds a Move", () => {
    const robot = coreOnClock();
    robot.move("Ada", { ...limited("move"), twist: twist(0.8) });
    expect(robot.outputs()).toEqual(["0.5 command"]);
  });
});

describe("the acceleration limit", () => {
  const settings = { maxAcceleration: 2, maxAngularAcceleration: 4, publishHz: 20 };
  const repeat = ({ robot, ask }, wish, times, everyMs = 50) =>
    Array.from({ length: times }, () => {
      robot.wait(everyMs);
      return ask(wish);
    });

  test("lets the first command leave at once, ramps up, and never delays slowing or a zero", () => {
    const ada = driving(settings);
    expect(ada.ask(twist(0.35))).toEqual(twist(0.1));
    expect(ada.robot.listen().limit.assist).toBe("acceleration");
    ada.ask(NEUTRAL);
    expect(repeat(ada, twist(0.35), 5).map(({ vx }) => vx)).toEqual([0.1, 0.2, 0.3, 0.35, 0.35]);
    expect([ada.ask(twist(0.05)), ada.ask(NEUTRAL)]).toEqual([twist(0.05), NEUTRAL]);
  });

  test("goes by time, so that more commands gain nothing and a gap saves up no jump", () => {
    const ada = driving(settings);
    expect(repeat(ada, twist(0.8), 3, 0).at(-1)).toEqual(twist(0.1));
    expect(repeat(ada, twist(0.8), 1, 250)).toEqual([twist(0.3)]);
    const slow = driving({ ...settings, publishHz: 5, watchdogMs: 500, maxAcceleration: 1 });
    expect(repeat(slow, twist(0.8), 2, 400)).toEqual([twist(0.2), twist(0.4)]);
  });

  test("counts only the speed that the base has along the new command", () => {
    const ada = driving(settings);
    repeat(ada, twist(0.3, 0.4), 6);
    expect(repeat(ada, twist(0.8, 0.6), 1)).toEqual([twist(0.464, 0.348)]);
    expect(repeat(ada, twist(-0.4), 1)).toEqual([twist(-0.1)]);
  });

  test("has a rate of its own for turning on the spot", () => {
    const ada = driving(settings);
    const turns = [...repeat(ada, twist(0, 0, -1), 2), ...repeat(ada, twist(0, 0, 1), 1)];
    expect(turns.map(({ wz }) => wz)).toEqual([-0.2, -0.4, 0.2]);
  });

  test("starts from rest after a stop, and after being held", () => {
    const ada = driving({ ...settings, rearCamera: "back" });
    repeat(ada, twist(-0.4), 1);
    expect(repeat(ada, twist(0.8), 1, 200)).toEqual([twist(0.1)]);
    repeat(ada, twist(0.8), 8);
    ada.robot.forget();
    ada.robot.pad(0.8);
    expect(ada.robot.outputs()).toEqual(["0 local", "0.1 local"]);
  });
});

describe("a driver who is held at zero", () => {
  function held() {
    const ada = driving({ rearCamera: "back" });
    ada.ask(twist(-0.4));
    return ada;
  }

  test("is still under the watchdog, so that a key held through an outage moves nothing", () => {
    const { robot, ask } = held();
    robot.wait(1000);
    expect(robot.beacon).toMatchObject({ cause: { code: "watchdog" }, limit: undefined });
    expect(ask(twist(-0.4), { camera: "back" })).toEqual(NEUTRAL);
  });

  test("is free of it after letting go", () => {
    const { robot, ask } = held();
    ask(NEUTRAL);
    robot.wait(1000);
    expect(robot.beacon).toMatchObject({ cause: undefined, limit: undefined, needsNeutral: false });
  });

  test("does not count as idle", () => {
    const { robot, ask } = held();
    for (let round = 0; round < 250; round++) {
      robot.now += 250;
      robot.step({ kind: "heartbeat", id: "Ada" });
      ask(twist(-0.4));
    }
    robot.acquire("Bo");
    expect(robot.told("refused")).toEqual(["Bo held"]);
  });
});

test("the beacon gives the robot's velocity, its stopping distance and its way so far", () => {
  const { robot, ask } = driving({ braking: 2, reactionMs: 200 });
  ask(twist(0.3, 0.4));
  const beacon = robot.listen();
  expect(beacon).toMatchObject({ velocity: twist(0.3, 0.4), stoppingM: expect.closeTo(0.1625, 6) });
  expect(robot.listen().pose.y - beacon.pose.y).toBeCloseTo(0.02, 6);
});
