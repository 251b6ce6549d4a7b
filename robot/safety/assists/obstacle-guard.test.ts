import { describe, expect, test } from "@jest/globals";
import { speedToStopWithin } from "../../../protocol/drive/arc.ts";
import { footprintOf } from "../../../protocol/drive/footprint.ts";
import { coreOnClock, NEUTRAL } from "../../../test/support/safety-core.ts";
import { SurroundingsBuilder } from "./surroundings.ts";

const twist = (vx, vy = 0, wz = 0) => ({ vx, vy, wz });
// biome-ignore format: one corner a line would hide the shape
const BOX = [[0.4, 0.3], [-0.4, 0.3], [-0.4, -0.3], [0.4, -0.3]];
const FORWARD = twist(0.8);
/** The cap for that much room, with 100 ms for the base to react and 100 ms for the next command. */
const capFor = (metres) => expect.closeTo(speedToStopWithin(metres, 1, 0.2), 3);

/** A guarded robot, round with a radius of 20 cm unless said, and its blind driver. */
function guarded({ footprint = 0.2, obstacles = {}, driver = true, ...settings } = {}) {
  const robot = coreOnClock({ footprint, obstacles, maxReverse: 0.8, ...settings });
  let output = NEUTRAL;
  const motors = () => {
    output = robot.take("output").at(-1)?.twist ?? output;
    return output;
  };
  function see(
    points,
    { ageMs = 0, sensor = "lidar", degrees = [-180, 180], rangeM = 12, at = { x: 0, y: 0 } } = {},
  ) {
    const builder = new SurroundingsBuilder(footprintOf(footprint), at);
    for (let angle = degrees[0] + 5; angle < degrees[1]; angle += 10)
      builder.add(99 * Math.cos((angle * Math.PI) / 180), 99 * Math.sin((angle * Math.PI) / 180), false);
    for (const [x, y] of points) builder.add(x, y, true);
    robot.step({
      kind: "surroundings",
      sensor,
      surroundings: builder.build(rangeM),
      takenMs: robot.now - ageMs,
    });
  }
  function ask(wish, fields) {
    robot.send(wish, fields);
    return motors();
  }
  if (driver) {
    robot.acquire("Ada");
    ask(NEUTRAL);
  }
  return { robot, see, ask, motors };
}

/** What a robot at rest does with one command. */
function answer(settings, points, wish, view) {
  const { see, ask } = guarded(settings);
  see(points, view);
  return ask(wish);
}

describe("a command is capped so that the robot can stop short", () => {
  test("of the nearest point ahead, by two margins, and the driver is told which", () => {
    const { robot, see, ask } = guarded();
    see([
      [0.7, 0.05],
      [0.6, 0],
      [0.65, -0.05],
      [0.3, 0.5],
    ]);
    expect(ask(FORWARD).vx).toEqual(capFor(0.3));
    expect(robot.listen().limit).toMatchObject({ assist: "obstacle", obstacle: { x: 0.6, y: 0 } });
  });

  test("from just as far as it needs", () => {
    expect(answer({}, [[0.79, 0]], FORWARD)).toEqual(FORWARD);
    expect(answer({}, [[0.77, 0]], FORWARD).vx).toEqual(capFor(0.47));
    expect(answer({}, [[0, -0.77]], twist(0, -0.8)).vy).toBeCloseTo(-speedToStopWithin(0.47, 1, 0.2));
  });

  test("by the owner's braking, reaction, margin and rate of commands", () => {
    const settings = { braking: 0.5, reactionMs: 300, publishHz: 10, obstacles: { margin: 0.1 } };
    expect(answer(settings, [[0.9, 0]], FORWARD).vx).toBeCloseTo(speedToStopWithin(0.5, 0.5, 0.5), 3);
  });

  test("on its arc, and not where it only points", () => {
    const [left, right] = [twist(0.8, 0, 1), twist(0.8, 0, -1)];
    const onLeftArc = [[0.8 * Math.sin(0.8), 0.8 - 0.8 * Math.cos(0.8)]];
    const { vx, wz } = answer({}, onLeftArc, left);
    expect([vx, wz / vx]).toEqual([capFor(0.64 - 1.6 * Math.asin(0.25 / 1.6) - 0.05), expect.closeTo(1.25)]);
    expect(answer({}, onLeftArc, right)).toEqual(right);
  });

  test("of what a corner would swing into, with no second margin", () => {
    const { wz } = answer({ footprint: BOX }, [[0.5 * Math.cos(0.9), 0.5 * Math.sin(0.9)]], twist(0, 0, 1));
    expect(wz * 0.5).toEqual(capFor(0.5 * (0.9 - Math.asin(0.35 / 0.5))));
  });

  test("and a cap under 2 cm/s is zero, though so slow a command is left alone", () => {
    expect(answer({}, [[0.305, 0]], FORWARD).vx).toEqual(capFor(0.005));
    expect(answer({}, [[0.303, 0]], FORWARD)).toEqual(NEUTRAL);
    expect(answer({ footprint: BOX }, [[0.503, 0]], twist(0.01))).toEqual(twist(0.01));
  });

  test("of what any of its sensors sees", () => {
    const { see, ask } = guarded();
    see([[0.6, 0]], { sensor: "front" });
    see([], { sensor: "rear" });
    expect(ask(FORWARD).vx).toEqual(capFor(0.3));
  });
});

describe("within its margin, the robot", () => {
  const wallOnLeft = Array.from({ length: 41 }, (_, step) => [step / 20 - 1, 0.32]);

  test.each([
    ["may go along a wall", twist(0.8)],
    ["may back along it", twist(-0.8)],
    ["may move away", twist(0.3, -0.3)],
  ])("%s", (_what, wish) => {
    expect(answer({ footprint: BOX }, wallOnLeft, wish)).toEqual(wish);
  });

  test.each([
    ["may not come nearer", twist(0, 0.1)],
    ["nor swing its tail in", twist(0, 0, -1)],
  ])("%s", (_what, wish) => {
    expect(answer({ footprint: BOX }, wallOnLeft, wish)).toEqual(NEUTRAL);
  });

  test("may turn on the spot if it is round", () => {
    expect(answer({}, [[0.21, 0]], twist(0, 0, 1))).toEqual(twist(0, 0, 1));
  });

  /** It has crept 5 cm since it saw a point 2 cm ahead, and is at rest. */
  function touching(footprint, point) {
    const ada = guarded({ footprint, braking: 100, obstacles: { crawl: 0.5 } });
    ada.see([point]);
    ada.ask(twist(0.5), { creep: true });
    ada.robot.wait(100);
    ada.ask(NEUTRAL);
    ada.robot.wait(20);
    return ada;
  }

  test.each([
    [0.2, [0.22, 0], twist(0.1), false],
    [0.2, [0.22, 0], twist(-0.5), true],
    [0.2, [0.15, 0.15], twist(0, 0.1), false],
    [0.2, [0.15, 0.15], twist(0, -0.1), true],
    [0.2, [0.15, 0.15], twist(0, 0, 1), true],
    [0.2, [0.15, 0.15], twist(-0.01, 0, 1), true],
    [0.2, [0.15, 0.15], twist(-0.01, 0, -1), true],
    [BOX, [0.42, 0.1], twist(0, 0.3), true],
    [BOX, [0.42, 0.1], twist(0, 0, 1), true],
    [BOX, [0.42, 0.1], twist(0, 0, -1), false],
    [BOX, [0.42, 0.29], twist(0, 0, 1), false],
  ])("that has reached a point may only leave it (%j, %j, %j)", (footprint, point, wish, allowed) => {
    expect(touching(footprint, point).ask(wish)).toEqual(allowed ? wish : NEUTRAL);
  });
});

describe("the guard allows for", () => {
  test("the way driven since a reading was taken", () => {
    const { robot, see, ask } = guarded();
    see([]);
    ask(twist(0.5));
    robot.wait(200);
    see([[0.7, 0]], { ageMs: 150 });
    robot.wait(50);
    expect(ask(FORWARD).vx).toEqual(capFor(0.3));
  });

  test("the turn made since", () => {
    const { robot, see, ask } = guarded({ braking: 1, maxAngular: 5 });
    see([[0.6 * Math.cos(1), 0.6 * Math.sin(1)]]);
    ask(twist(0, 0, 5));
    robot.wait(200);
    ask(NEUTRAL);
    robot.odometry(0);
    expect(ask(FORWARD).vx).toEqual(capFor(0.3));
    expect(robot.listen().limit.obstacle).toEqual({ x: expect.closeTo(0.6), y: expect.closeTo(0) });
  });

  /** Odometry shows 0.8 m/s forward. The command steers clear of the point, which the present arc does not. */
  function rolling(point, wish, footprint = 0.2, velocity = FORWARD) {
    const { robot, see, ask } = guarded({ footprint });
    see([point]);
    robot.step({ kind: "odometry", twist: velocity });
    return ask(wish);
  }

  test("the base's present speed, by capping what keeps it on its arc", () => {
    expect(rolling([0.7, 0], twist(0.8, 0.8)).vx).toEqual(capFor(0.4));
    expect(rolling([0, 0.7], twist(0.8, 0.8), 0.2, twist(0, 0.8)).vy).toEqual(capFor(0.4));
    expect(rolling([0.7, 0], twist(0.1, 0.1))).toEqual(twist(0.1, 0.1));
  });

  test("a base that can no longer stop in time, by letting it brake fully", () => {
    expect(rolling([0.64, 0], twist(0.1, 0.1))).toEqual(NEUTRAL);
    expect(rolling([0.66, 0], twist(0.1, 0.1))).toEqual(twist(0.1, 0.1));
  });

  test("a turn that the base is still making", () => {
    const wish = twist(-0.8, 0, 0.9);
    const point = [0.5 * Math.cos(1.2), 0.5 * Math.sin(1.2)];
    const turnCap = speedToStopWithin(0.5 * (1.2 - Math.asin(0.35 / 0.5)), 1, 0.2) / 0.5;
    expect(rolling(point, wish, BOX, twist(0, 0, 1.05)).wz).toBeCloseTo(Math.min(0.9, turnCap), 2);
    expect(
      rolling([0.5 * Math.cos(0.9), 0.5 * Math.sin(0.9)], twist(0, -0.8, 0.1), BOX, twist(0, 0, 1)),
    ).toEqual(NEUTRAL);
  });

  test("neither when the command opposes that motion, nor when it is only noise", () => {
    expect(rolling([0.3, 0], twist(0, 0, 1), 0.2, twist(0.8, 0, 1))).toEqual(twist(0, 0, 1));
    expect(rolling([0.3, 0], twist(-0.5))).toEqual(twist(-0.5));
    expect(rolling([0.3, 0], twist(0, 0.5))).toEqual(twist(0, 0.5));
    expect(rolling([0.2, 0.1], twist(0.1, -0.5), 0.2, twist(0.015))).toEqual(twist(0.1, -0.5));
  });
});

describe("only a crawl is allowed", () => {
  const FRONT = { degrees: [-90, 90] };

  test("before the first reading, and once the newest is over 500 ms old", () => {
    const { robot, see, ask } = guarded();
    expect(ask(twist(0.8, 0, 1))).toEqual(twist(0.1, 0, 0.125));
    expect(robot.listen().limit.assist).toBe("sensor_silent");
    see([], { ageMs: 500 });
    expect(ask(FORWARD)).toEqual(FORWARD);
    robot.wait(1);
    expect(ask(FORWARD)).toEqual(twist(0.1));
    expect(ask(twist(0.05))).toEqual(twist(0.05));
  });

  test("while one of two sensors is silent, and the other still stops the robot", () => {
    const { see, ask } = guarded();
    see([], { sensor: "depth", ageMs: 501 });
    see([[0.25, 0]]);
    expect([ask(FORWARD), ask(twist(-0.8))]).toEqual([NEUTRAL, twist(-0.1)]);
    see([], { sensor: "depth" });
    expect(ask(twist(-0.8))).toEqual(twist(-0.8));
  });

  test("however far in the future a reading claims to be", () => {
    const { robot, see, ask } = guarded();
    see([], { ageMs: -60_000 });
    robot.wait(501);
    expect(ask(FORWARD)).toEqual(twist(0.1));
  });

  test("where no sensor sees the robot's whole width", () => {
    const { robot, see, ask } = guarded();
    see([], FRONT);
    const wishes = [FORWARD, twist(0.4, 0.4), twist(0, 0.8), twist(0, -0.8), twist(0, 0, 1), twist(-0.8)];
    const outputs = [FORWARD, twist(0.4, 0.4), twist(0, 0.1), twist(0, -0.1), twist(0, 0, 1), twist(-0.1)];
    expect(wishes.map((wish) => ask(wish))).toEqual(outputs);
    expect(robot.listen().limit.assist).toBe("unseen");
    see([], { sensor: "rear", degrees: [90, 270] });
    expect([ask(twist(-0.8)), ask(twist(0, 0.8))]).toEqual([twist(-0.8), twist(0, 0.8)]);
  });

  test("but a narrow view that holds that width a metre ahead is enough", () => {
    expect(answer({}, [], FORWARD, { degrees: [-10, 10] })).toEqual(FORWARD);
  });

  test("for a tight turn whose corners swing where no sensor sees", () => {
    expect(answer({ footprint: BOX }, [], twist(0, 0, -1), { degrees: [-130, 130] })).toEqual(
      twist(0, 0, -0.2),
    );
    expect(answer({}, [], twist(0, 0, 1), { degrees: [90, 270] })).toEqual(twist(0, 0, 1));
    expect(answer({ footprint: BOX }, [], twist(0.3, 0, 0.8), FRONT).vx).toBeLessThan(0.1);
    expect(answer({ footprint: BOX }, [], twist(0.4, 0, 0.8), FRONT)).toEqual(twist(0.4, 0, 0.8));
    expect(answer({ footprint: BOX }, [], twist(0, 0, 1))).toEqual(twist(0, 0, 1));
    expect(answer({ footprint: BOX }, [], twist(0, 0, 1), { degrees: [-150, 150] })).toEqual(twist(0, 0, 1));
  });

  test("and a sensor of short range allows a speed that stops within it", () => {
    expect(answer({}, [], twist(0, 0.8), { rangeM: 0.35, at: { x: 0.03, y: 0.16 } }).vy).toEqual(capFor(0.3));
    expect(answer({}, [], FORWARD, { rangeM: 0.35, at: { x: 0.16, y: 0.03 } }).vx).toEqual(capFor(0.3));
  });
});

describe("between commands", () => {
  test("a new obstacle brings a zero at once, and the driver goes on when it has gone", () => {
    const { robot, see, ask } = guarded();
    see([]);
    ask(FORWARD);
    const { epoch } = robot.core.state;
    see([[0.5, 0]]);
    see([[0.5, 0]]);
    expect(robot.outputs()).toEqual(["0 obstacle"]);
    expect(robot.listen()).toMatchObject({
      epoch,
      needsNeutral: false,
      limit: { assist: "obstacle", scale: 0 },
    });
    see([]);
    expect(robot.outputs()).toEqual([]);
    expect(ask(FORWARD)).toEqual(FORWARD);
  });

  test("so does a gap in the commands on the way to one, and nothing else is written", () => {
    const { robot, see, ask } = guarded();
    see([[0.8, 0]]);
    ask(FORWARD);
    robot.wait(180);
    expect(robot.outputs()).toEqual([]);
    robot.wait(10);
    expect(robot.outputs()).toEqual(["0 obstacle"]);
  });

  test("a base that does not follow that zero raises the alarm", () => {
    const { robot, see, ask } = guarded();
    see([[0.25, 0]]);
    ask(twist(-0.5));
    robot.forget();
    robot.send(FORWARD);
    expect(robot.outputs()).toEqual(["0 obstacle"]);
    robot.wait(1500, () => robot.odometry(0.5));
    expect(robot.core.state.alarm.code).toBe("not_stopped");
  });

  test("a driver who is held for another reason keeps that reason", () => {
    const { robot, see, ask } = guarded({ maxReverse: 0 });
    ask(twist(-0.5));
    see([]);
    expect(robot.listen().limit.assist).toBe("reverse");
  });
});

describe("creeping", () => {
  const crept = (robot) => robot.take("crept").map(({ by }) => by.name);

  test("crawls through an obstacle, and is audited once for each stretch", () => {
    const { robot, see, ask } = guarded();
    const creep = () => {
      see([[0.25, 0]]);
      return ask(FORWARD, { creep: true });
    };
    const pause = (ms) => {
      ask(NEUTRAL);
      robot.wait(ms);
    };
    expect(creep()).toEqual(twist(0.1));
    expect(crept(robot)).toEqual(["Ada"]);
    expect(robot.listen().limit).toMatchObject({ assist: "creep", obstacle: { x: 0.25 } });
    creep();
    pause(4999);
    creep();
    expect(crept(robot)).toEqual([]);
    pause(5000);
    creep();
    robot.acquire("Bo", { contest: "take" });
    ask(NEUTRAL);
    creep();
    expect(crept(robot)).toEqual(["Ada", "Bo"]);
  });

  test("is a crawl in the open too, where there is nothing to audit", () => {
    const { robot, see, ask } = guarded();
    expect(ask(FORWARD, { creep: true })).toEqual(twist(0.1));
    see([]);
    expect(ask(FORWARD, { creep: true })).toEqual(twist(0.1));
    expect(crept(robot)).toEqual([]);
  });

  test("means nothing on a robot with a footprint and no guard, which ignores readings", () => {
    const robot = coreOnClock({ footprint: 0.2 });
    robot.step({ kind: "surroundings", sensor: "", surroundings: { points: [0.25, 0] }, takenMs: robot.now });
    robot.drive("Ada", {}, { creep: true });
    expect(crept(robot)).toEqual([]);
  });
});

test("a Move is slowed, and ends where it is blocked", () => {
  const { robot, see, motors } = guarded({ driver: false });
  see([[0.6, 0]]);
  robot.move("Ada", { twist: FORWARD });
  expect(motors().vx).toEqual(capFor(0.3));
  expect(robot.told("ended")).toEqual([]);
  see([[0.25, 0]]);
  expect(robot.outputs()).toEqual(["0 obstacle"]);
  expect(robot.told("ended")).toEqual(["Ada's move obstacle"]);
  expect(robot.core.state.driver).toBeUndefined();
});

test("a Move that another assist holds at zero does not blame an obstacle", () => {
  const { robot } = guarded({ driver: false, maxReverse: 0 });
  robot.move("Ada", { twist: twist(-0.5) });
  expect(robot.told("ended")).toEqual([]);
});

test("the local gamepad is slowed for an obstacle, but never below a crawl", () => {
  const { robot, see, motors } = guarded({ driver: false });
  const push = (points) => {
    see(points);
    robot.pad(0.8);
    return motors().vx;
  };
  expect([push([[0.25, 0]]), push([[0.25, 0]]), push([[0.6, 0]]), push([])]).toEqual([
    0.1,
    0.1,
    capFor(0.3),
    0.8,
  ]);
});
