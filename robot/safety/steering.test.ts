import { describe, expect, test } from "@jest/globals";
import { caller, coreOnClock, FORWARD, NEUTRAL } from "../../test/support/safety-core.ts";

const picture = (frameCaptureMs) => ({ frameCaptureMs });

describe("a command", () => {
  test("counts from the holder's call or SFU participant, and from nobody else", () => {
    const robot = coreOnClock();
    robot.send(FORWARD, { from: "Ada" });
    robot.drive();
    for (const from of ["Bob", "sfu Bob"]) robot.send({ ...NEUTRAL, vx: 0.1 }, { from });
    robot.send({ ...NEUTRAL, vx: 0.2 }, { from: "sfu Ada" });
    expect(robot.outputs()).toEqual(["0.2 command"]);
  });

  test("of an earlier or a later generation is dropped", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.gone("Ada");
    robot.drive();
    for (const generation of [41n, 43n]) robot.send(FORWARD, { generation });
    expect(robot.outputs()).toEqual([]);
    robot.send(FORWARD, { generation: 42n });
    expect(robot.outputs()).toEqual(["0.5 command"]);
  });

  test("that is no newer than the last applied is dropped, after a silence too", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.send(NEUTRAL, { sequence: 10 });
    robot.wait(30_000);
    robot.forget();
    for (const sequence of [9, 10, 11]) robot.send(FORWARD, { sequence });
    expect(robot.take("judged").map(({ refused }) => refused)).toEqual(["order", "order", undefined]);
    expect(robot.outputs()).toEqual(["0.5 command"]);
  });

  test("is numbered afresh in each generation, from 0 if it likes", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.gone("Ada");
    robot.acquire("Ada");
    robot.send(NEUTRAL, { sequence: 0 });
    robot.send(FORWARD, { sequence: 1 });
    expect(robot.outputs()).toEqual(["0 released", "0.5 command"]);
  });

  test.each(["vx", "vy", "wz"])("in %s alone is motion, and so is watched", (axis) => {
    const robot = coreOnClock();
    robot.acquire("Ada");
    robot.send(NEUTRAL);
    robot.send({ ...NEUTRAL, [axis]: 0.5 });
    robot.wait(300);
    expect(robot.take("output").map(({ twist }) => twist[axis])).toEqual([0.5, 0]);
  });

  test("is clamped to the limits times the boost", () => {
    const robot = coreOnClock({ maxLinear: 0.5, maxAngular: 2, boost: 3 });
    robot.drive();
    robot.send({ vx: 9, vy: -9, wz: 9 });
    robot.send({ vx: -0, vy: 1, wz: -9 });
    expect(robot.take("output").map(({ twist }) => Object.values(twist))).toEqual([
      [1.5, -1.5, 6],
      [0, 1, -6],
    ]);
  });

  test.each(["vx", "vy", "wz"])("with no finite %s is dropped, and does not feed the watchdog", (axis) => {
    const robot = coreOnClock();
    robot.drive();
    robot.wait(200, () => robot.send({ ...FORWARD, [axis]: robot.now % 20 < 10 ? Number.NaN : Infinity }));
    expect(robot.beacon.cause.code).toBe("invalid");
    robot.wait(100);
    expect(robot.outputs()).toEqual(["0 watchdog"]);
  });

  test.each([
    [0, true],
    [500, true],
    [501, false],
    [-1, false],
    [Number.NaN, false],
  ])("whose echo is %d ms old counts: %s", (ageMs, counts) => {
    const robot = coreOnClock();
    robot.drive();
    robot.send(FORWARD, { echoMs: robot.now - ageMs });
    expect(robot.outputs()).toEqual(counts ? ["0.5 command"] : []);
    expect(robot.listen().cause?.code).toBe(counts ? undefined : "stale");
  });

  test("moves nothing before a neutral one has come, and the driver is told", () => {
    const robot = coreOnClock();
    robot.acquire("Ada");
    expect(robot.beacon).toMatchObject({ needsNeutral: true, cause: undefined });
    robot.send(FORWARD);
    expect(robot.listen().cause.code).toBe("needs_neutral");
    expect(robot.take("judged")).toMatchObject([
      { from: { name: "Ada" }, sequence: 1, refused: "needs_neutral" },
    ]);
    robot.send(NEUTRAL);
    expect(robot.listen()).toMatchObject({ needsNeutral: false, cause: undefined });
    expect(robot.outputs()).toEqual([]);
  });

  test("that is neutral gives one zero after motion and none at rest", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.wait(1000, () => robot.send(NEUTRAL));
    robot.wait(1000);
    expect(robot.outputs()).toEqual(["0 command"]);
    expect(robot.core.state).toMatchObject({ epoch: 0, lastStop: undefined });
  });
});

describe("the watchdog", () => {
  test("gives one zero when its window has passed, and says why at once", () => {
    const robot = coreOnClock({ watchdogMs: 220 });
    robot.drive();
    robot.wait(219);
    expect(robot.outputs()).toEqual([]);
    robot.wait(1);
    expect(robot.beacon).toMatchObject({ clockMs: robot.now, epoch: 1, cause: { code: "watchdog" } });
    robot.wait(2000);
    expect(robot.outputs()).toEqual(["0 watchdog"]);
  });

  test("fires before a command that ends a frozen event loop is looked at", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.now += 400;
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(["0 watchdog"]);
    expect(robot.take("judged")[0].refused).toBe("epoch");
  });

  test.each([
    [999, ["0.5 command", "0.5 command"]],
    [1000, []],
  ])("after a gap of %d ms lets held keys give %j", (gapMs, outputs) => {
    const robot = coreOnClock();
    robot.drive();
    robot.wait(gapMs);
    robot.forget();
    robot.send(FORWARD);
    robot.wait(100);
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(outputs);
  });

  test("lets nothing resume once a stop has come in the gap", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.wait(400);
    robot.stop("Bob");
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(["0 watchdog", "0 stop"]);
  });
});

describe("beacons", () => {
  test("go to the holder 20 times a second, and never in a burst", () => {
    const robot = coreOnClock();
    robot.drive();
    const start = robot.now;
    for (const ms of [49, 8, 42, 1, 260, 1, 39]) {
      robot.now += ms;
      robot.send(FORWARD);
    }
    const beacons = robot.take("beacon").map(({ to, beacon }) => `${to.name} ${beacon.clockMs - start}`);
    expect(beacons).toEqual(["Ada 57", "Ada 100", "Ada 360", "Ada 400"]);
  });

  test("confirm at once the neutral command that lets a driver move, and no later one", () => {
    const robot = coreOnClock();
    robot.acquire("Ada");
    robot.take("beacon");
    for (const sequence of [1, 2]) robot.send(NEUTRAL, { sequence });
    expect(robot.take("beacon")).toMatchObject([{ beacon: { lastSequence: 1, needsNeutral: false } }]);
  });

  test("carry the output, and the newest twist with how long ago it came", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.wait(20);
    robot.send(FORWARD, { sequence: 7 });
    robot.wait(10);
    for (const sequence of [6, 7]) robot.send(FORWARD, { sequence });
    robot.stream("head", [1], { sequence: 90 });
    expect(robot.listen()).toMatchObject({ generation: 41n, lastSequence: 7, heldMs: 30, output: FORWARD });
  });
});

describe("the driver's picture", () => {
  const sighted = () => {
    const robot = coreOnClock();
    robot.drive("Ada", { blind: false }, picture(robot.now));
    return robot;
  };

  test("stops the robot when it has been frozen for its limit, between two commands too", () => {
    const robot = sighted();
    const frozen = picture(robot.now);
    robot.wait(700, () => robot.send(FORWARD, frozen));
    expect(robot.take("output").at(-1).twist.vx).toBeCloseTo(0.8 * (250 / 700));
    robot.wait(1);
    expect(robot.outputs()).toEqual(["0 video"]);
    expect(robot.beacon).toMatchObject({ cause: { code: "video" }, needsNeutral: true });
  });

  test.each([
    ["late", (now) => picture(now - 701), "0 video"],
    ["missing", () => ({}), "0 video"],
    ["of no time", () => picture(Number.NaN), "0 video"],
    ["from the future", (now) => picture(now + 101), "0 video"],
    ["a little ahead", (now) => picture(now + 100), "0.5 command"],
  ])("that is %s gives the right output", (_what, fields, output) => {
    const robot = sighted();
    robot.send(FORWARD, fields(robot.now));
    expect(robot.outputs()).toEqual([output]);
  });

  test("may be as old as the owner of a slow camera allows, and no older", () => {
    const robot = coreOnClock({ maxVideoAgeMs: 3000, fullSpeedDelayMs: 3000 });
    robot.drive("Ada", { blind: false }, picture(robot.now));
    robot.send(FORWARD, picture(robot.now - 3000));
    robot.send(FORWARD, picture(robot.now - 3001));
    expect(robot.outputs()).toEqual(["0.5 command", "0 video"]);
  });

  test("keeps a robot at rest from setting off, with no stop and with the cause shown", () => {
    const robot = sighted();
    robot.send(NEUTRAL);
    expect(robot.listen().cause.code).toBe("video");
    robot.send(FORWARD);
    robot.stream("head", [1]);
    expect([robot.outputs(), robot.take("stream"), robot.core.state.epoch]).toEqual([["0 command"], [], 0]);
    robot.send(FORWARD, picture(robot.now));
    expect(robot.outputs()).toEqual(["0.5 command"]);
  });

  test("may be left out by a program, unless the robot forbids that", () => {
    const robot = coreOnClock({ needsPicture: true });
    robot.acquire("Bob", { blind: true });
    robot.move("Bob");
    expect(robot.told("refused")).toEqual(["Bob needs_picture", "Bob's move needs_picture"]);
    robot.drive("Ada", { blind: false }, picture(robot.now));
  });
});

describe("a further stream", () => {
  const heard = (robot) => robot.take("stream").map(({ name, values }) => `${name} ${values ?? "quiet"}`);
  const resting = () => {
    const robot = coreOnClock();
    robot.acquire("Ada");
    robot.send(NEUTRAL);
    return robot;
  };

  test("is dropped from a driver with a speed limit, who is told", () => {
    const robot = coreOnClock();
    robot.acquire("Ada", { caller: { ...caller("Ada"), maxSpeed: 0.2 } });
    robot.send(NEUTRAL);
    robot.stream("head", [1]);
    expect([heard(robot), robot.listen().cause.code]).toEqual([[], "invalid"]);
  });

  test("has an order and a watchdog of its own", () => {
    const robot = resting();
    robot.stream("head", [1], { sequence: 5 });
    robot.stream("head", [2], { sequence: 5 });
    robot.wait(100);
    robot.stream("grip", [3], { sequence: 1 });
    robot.wait(199);
    expect(heard(robot)).toEqual(["head 1", "grip 3"]);
    robot.wait(1);
    expect(heard(robot)).toEqual(["head quiet"]);
    robot.wait(1000);
    expect([heard(robot), robot.outputs(), robot.core.state.epoch]).toEqual([["grip quiet"], [], 0]);
  });

  test("does not feed the twist's watchdog, or count as its neutral", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.wait(1100, () => robot.stream("head", [0]));
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(["0 watchdog"]);
  });

  test("drops what is unknown, unsound, too long, stale or another's", () => {
    const robot = resting();
    robot.stream("tail", [1]);
    robot.stream("", [1]);
    robot.stream("head", [1, Number.NaN]);
    robot.stream("head", Array(65).fill(1));
    robot.stream("head", [1], { echoMs: robot.now - 501 });
    robot.stream("head", [1], { from: "Bob" });
    expect(heard(robot)).toEqual([]);
    robot.stream("head", Array(64).fill(1));
    expect(heard(robot)).toHaveLength(1);
  });

  test.each([
    ["a stop", (robot) => robot.stop("Bob")],
    ["the latch", (robot) => robot.stop("Bob", true)],
    ["the pad", (robot) => robot.pad(0.1)],
    ["the end of the lease", (robot) => robot.gone("Ada")],
  ])("goes quiet at once on %s, and stays so", (_what, act) => {
    const robot = resting();
    robot.stream("head", [1]);
    act(robot);
    robot.stream("head", [2]);
    expect(heard(robot)).toEqual(["head 1", "head quiet"]);
  });
});
