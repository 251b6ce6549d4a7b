import { describe, expect, test } from "@jest/globals";
import { coreOnClock, FORWARD, NEUTRAL } from "../../test/support/safety-core.ts";

const STREAMS = {
  tool: { kind: "twist", group: "arm", axes: [{ name: "x", min: -0.5, max: 1, rate: 2 }] },
  joints: {
    kind: "position",
    group: "arm",
    axes: [
      { name: "a", min: -1, max: 1, rate: 1 },
      { name: "b", min: 0, max: 3, rate: 2 },
    ],
  },
  speeds: {
    kind: "velocity",
    axes: [
      { name: "b", max: 1, rate: 100 },
      { name: "c", max: 1, rate: 100 },
    ],
  },
  jaw: { kind: "gripper", axes: [{ name: "x", min: 0, max: 1, rate: 1 }] },
};
const rounded = (values) => values.map((value) => +value.toFixed(6) + 0);

/** Ada has the lease. The joints report `at` every 10 ms while it is set. */
function arm(at = { a: 0.5, b: 1, x: 0.8 }, { blind = true, ...settings } = {}) {
  const robot = Object.assign(coreOnClock({ streams: STREAMS, ...settings }), {
    at,
    report: () => robot.at && robot.step({ kind: "joints", positions: robot.at }),
    pass: (ms) => robot.wait(ms, robot.report),
    /** The outputs since the last look, as "joints 0.5,1 command". */
    written: () =>
      robot.take("stream_output").map(({ name, values, cause }) => `${name} ${rounded(values)} ${cause}`),
    /** Repeats a command every 50 ms, and returns the last output. */
    hold(name, values, ms, afterEach = (_values) => {}) {
      let last;
      for (let passed = 0; passed <= ms; passed += 50) {
        if (passed > 0) robot.pass(50);
        robot.stream(name, values);
        last = robot.take("stream_output").at(-1).values;
        afterEach(last);
      }
      return rounded(last);
    },
    follow: ([a, b]) => Object.assign(robot.at, { a, b }),
    away: (name, away) => robot.step({ kind: "stream_away", name, away }),
  });
  robot.report();
  robot.acquire("Ada", { blind });
  robot.send(NEUTRAL, { frameCaptureMs: robot.now });
  robot.forget();
  return robot;
}

describe("a velocity", () => {
  test("speeds up at its rate to its range, in either direction, and slows at once", () => {
    const robot = arm();
    expect(robot.hold("tool", [9], 0)).toEqual([0.2]);
    robot.pass(50);
    expect(robot.hold("tool", [9], 0)).toEqual([0.3]);
    expect(robot.hold("tool", [9], 500)).toEqual([1]);
    expect(robot.hold("tool", [0.1], 0)).toEqual([0.1]);
    robot.pass(50);
    expect(robot.hold("tool", [-9], 0)).toEqual([-0.1]);
    expect(robot.hold("tool", [-9], 50)).toEqual([-0.2]);
    expect(robot.hold("tool", [-9], 500)).toEqual([-0.5]);
    expect(robot.hold("tool", [9], 0)).toEqual([0]);
  });

  test("needs no joint states, ends with one zero on an empty command, and starts again from rest", () => {
    const robot = arm(null);
    robot.hold("tool", [1], 500);
    expect(robot.take("stream").at(-1)).toEqual({ kind: "stream", name: "tool", values: [1] });
    const { epoch } = robot.core.state;
    robot.pass(50);
    robot.stream("tool", []);
    robot.stream("tool", []);
    expect(robot.written()).toEqual(["tool 0 released"]);
    expect(robot.take("stream")).toEqual([{ kind: "stream", name: "tool" }]);
    expect(robot.core.state.epoch).toBe(epoch);
    robot.pass(50);
    expect(robot.hold("tool", [1], 0)).toEqual([0.1]);
  });
});

describe("a position", () => {
  test("starts where the joints are, and moves each at its own rate to its range", () => {
    const robot = arm();
    expect(robot.hold("joints", [9, -9], 0)).toEqual([0.5, 1]);
    expect(robot.hold("joints", [9, -9], 100, robot.follow)).toEqual([0.6, 0.8]);
    expect(robot.hold("joints", [9, -9], 1000, robot.follow)).toEqual([1, 0]);
    expect(robot.hold("joints", [0.98, 0.01], 50, robot.follow)).toEqual([0.98, 0.01]);
  });

  test("gains nothing from a burst of commands, and makes no jump after a gap", () => {
    const robot = arm();
    for (let count = 0; count < 50; count++) robot.stream("joints", [1, 3]);
    expect(robot.written().at(-1)).toBe("joints 0.5,1 command");
    robot.pass(290);
    expect(robot.hold("joints", [1, 3], 0)).toEqual([0.6, 1.2]);
  });

  test("does not run away from joints that are blocked, and a stop takes the strain off them", () => {
    const robot = arm();
    expect(robot.hold("joints", [1, 0], 2000)).toEqual([0.8, 0.4]);
    robot.stop("Bo");
    expect(robot.written()).toEqual(["joints 0.55,0.9 stop"]);
  });

  test("is not dragged along by a joint that is pushed", () => {
    const robot = arm();
    robot.hold("joints", [0.5, 1], 0);
    robot.follow([-1, 3]);
    expect(robot.hold("joints", [0.5, 1], 200)).toEqual([0.5, 1]);
  });

  test("outside its range stays there, or moves towards the range", () => {
    const robot = arm({ a: 1.5, b: -1 });
    expect(robot.hold("joints", [9, -9], 200)).toEqual([1.5, -1]);
    expect(robot.hold("joints", [0, 1], 100)).toEqual([1.4, -0.8]);
  });

  test("allows for the age of the readings when it holds, so that a stop does not pull a joint back", () => {
    const robot = arm();
    robot.hold("joints", [1, 1], 0);
    robot.at = null;
    robot.hold("joints", [1, 1], 200);
    robot.stream("joints", []);
    expect(robot.written()).toEqual(["joints 0.7,1 released"]);
  });

  test("allows no more for that age than the joint can have travelled", () => {
    const robot = arm();
    robot.hold("joints", [1, 1], 1000);
    robot.wait(100);
    robot.stop("Bo");
    expect(robot.written()).toEqual(["joints 0.65,1 stop"]);
  });

  test("lets no joint sag from run to run, but starts afresh where something else has moved one", () => {
    const robot = arm({ a: 0, b: 1 });
    robot.hold("joints", [0, 1], 50);
    robot.follow([-0.05, 0.95]);
    robot.pass(10);
    robot.stream("joints", []);
    expect(robot.written()).toEqual(["joints 0,1 released"]);
    expect(robot.hold("joints", [0, 1], 0)).toEqual([0, 1]);
    robot.stream("joints", []);
    robot.follow([-0.06, 1.11]);
    robot.pass(10);
    expect(robot.hold("joints", [0, 1], 0)).toEqual([-0.06, 1.11]);
  });

  test.each([
    ["there are none", null, "a"],
    ["one is missing", { a: 0 }, "b"],
    ["one is no number", { a: Number.NaN, b: 1 }, "a"],
  ])("is refused when, of the joint states, %s", (_why, at, joint) => {
    const robot = arm(at);
    robot.stream("joints", [0, 1]);
    expect(robot.written()).toEqual([]);
    expect(robot.core.state.lastStop).toEqual({
      code: "no_joint_states",
      message: expect.stringContaining(`"${joint}"`),
    });
  });

  test("stops when its joint states go stale, and a held control moves nothing when they return", () => {
    const robot = arm();
    robot.at = null;
    robot.hold("joints", [0.5, 1], 500);
    robot.wait(1);
    expect(robot.written()).toEqual(["joints 0.5,1 no_joint_states"]);
    robot.at = { a: 0.5, b: 1 };
    robot.pass(10);
    robot.stream("joints", [1, 1]);
    expect(robot.written()).toEqual([]);
  });
});

describe("a gripper", () => {
  /** It has closed on something at 0.6. */
  function gripping() {
    const robot = arm();
    const squeezed = robot.hold("jaw", [0], 1000, ([x]) => Object.assign(robot.at, { x: Math.max(x, 0.6) }));
    expect(squeezed).toEqual([0]);
    return robot;
  }

  test.each([
    ["released", (robot) => robot.stream("jaw", [])],
    ["emergency_stop", (robot) => robot.stop("Bo", true)],
    ["watchdog", (robot) => robot.pass(300)],
    ["released", (robot) => robot.gone("Ada")],
    ["shutdown", (robot) => robot.step({ kind: "shutdown" })],
  ])("keeps its grip on the stop %s", (cause, stop) => {
    const robot = gripping();
    stop(robot);
    expect(robot.written()).toEqual([`jaw 0 ${cause}`]);
  });

  test.each([
    ["the object is still there", 0.6, 0],
    ["the object has given way", 0.3, 0],
    ["something else has opened it", 0.7, 0.7],
  ])("starts its next run, when %s, at %d, from %d", (_what, x, start) => {
    const robot = gripping();
    robot.stream("jaw", []);
    robot.at.x = x;
    robot.pass(10);
    expect(robot.hold("jaw", [0], 0)).toEqual([start]);
  });

  test.each([
    ["the object is still there", 0.6, {}, 0],
    ["something else has opened it", 0.7, {}, 0.7],
    ["the setpoint is out of today's range", 0.6, { setpoint: -0.1 }, 0.6],
    ["the grip is another stream's", 0.6, { stream: "claw" }, 0.6],
    ["the grip is another joint's", 0.6, { axis: "y" }, 0.6],
  ])("starts after a restart, when %s, at %d with %j, from %d", (_what, x, change, start) => {
    const before = gripping();
    before.hold("joints", [0.5, 1], 0);
    const { grips } = before.core;
    expect(grips).toEqual([{ stream: "jaw", axis: "x", setpoint: 0, position: 0.6 }]);
    const robot = arm({ x }, { grips: [{ ...grips[0], ...change }] });
    expect(robot.hold("jaw", [0], 0)).toEqual([start]);
  });

  test("of an earlier run is remembered until it is commanded, and no other joint is", () => {
    const grip = { stream: "jaw", axis: "x", setpoint: 0, position: 0.6 };
    const grips = [grip, { stream: "joints", axis: "a", setpoint: 0, position: 0.5 }];
    expect(arm().core.grips).toEqual([]);
    expect(arm(null, { grips }).core.grips).toEqual([grip]);
    expect(arm(undefined, { grips }).hold("joints", [0, 0], 0)).toEqual([0.5, 1]);
  });
});

describe("every stream", () => {
  test("is stopped by its own watchdog while the others go on", () => {
    const robot = arm();
    robot.hold("tool", [0.1], 0);
    robot.pass(200);
    robot.hold("jaw", [0.8], 0);
    robot.pass(99);
    expect(robot.written()).toEqual([]);
    robot.pass(1);
    expect(robot.written()).toEqual(["tool 0 watchdog"]);
  });

  test.each([
    [999, ["tool 0 watchdog", "tool 0.1 command"]],
    [1000, ["tool 0 watchdog"]],
  ])("after a gap of %d ms in all commands, gives %j", (gapMs, expected) => {
    const robot = arm();
    robot.hold("tool", [0.1], 0);
    robot.pass(gapMs);
    robot.stream("tool", [0.1]);
    expect(robot.written()).toEqual(expected);
  });

  test("a long gap is one stop, and is none while the driver's other commands come", () => {
    const robot = arm();
    const { epoch } = robot.core.state;
    robot.hold("tool", [0.1], 0);
    robot.wait(2000, () => robot.send(NEUTRAL));
    robot.pass(2000);
    expect(robot.core.state.epoch).toBe(epoch);
    robot.hold("tool", [0.1], 0);
    robot.wait(2000, () => robot.send(NEUTRAL, { echoMs: 0 }));
    expect(robot.core.state).toMatchObject({ epoch: epoch + 1, lastStop: { code: "watchdog" } });
  });

  test("a long gap leaves the driver's timed move alone, and does not hide the reason for a later stop", () => {
    const robot = arm();
    robot.hold("tool", [0.1], 0);
    robot.move("Ada");
    robot.pass(1500);
    expect(robot.outputs().at(-1)).toBe("0.5 command");
    robot.send(NEUTRAL);
    robot.hold("tool", [0.1], 0);
    robot.pass(400);
    robot.stop("Bo");
    robot.pass(1000);
    expect(robot.core.state.lastStop.code).toBe("stop");
  });

  test("stops for a frozen picture", () => {
    const robot = arm(undefined, { blind: false });
    const frameCaptureMs = robot.now;
    robot.wait(800, () => robot.stream("tool", [0.1], { frameCaptureMs }));
    expect(robot.written().slice(-2)).toEqual(["tool 0.1 command", "tool 0 video"]);
  });

  test.each([
    ["a group", "tool", [1], "joints", [0, 0]],
    ["a joint", "speeds", [1, 1], "joints", [0, 0]],
  ])("stops everything when it shares %s with one that runs", (_what, first, values, second, others) => {
    const robot = arm();
    robot.send(FORWARD);
    robot.hold(first, values, 0);
    robot.stream(second, others);
    expect(robot.written()).toEqual([`${first} ${values.map(() => 0)} stream_conflict`]);
    expect(robot.outputs().at(-1)).toBe("0 stream_conflict");
    expect(robot.core.state.lastStop.message).toContain(`"${second}" and "${first}"`);
  });

  test("runs beside those that move other joints, and after one that has ended", () => {
    const robot = arm();
    robot.stream("tool", [0.1]);
    robot.stream("jaw", [0]);
    robot.stream("speeds", [0, 0]);
    robot.stream("tool", []);
    robot.stream("speeds", []);
    robot.stream("joints", [0, 0]);
    expect(robot.written().filter((line) => line.endsWith("command"))).toHaveLength(4);
  });

  test("two arms' twists run together, and beside a stream that has no axes", () => {
    const robot = arm(null, { streams: { left: STREAMS.tool, right: { ...STREAMS.tool, group: "" } } });
    for (const name of ["left", "right", "head"]) robot.stream(name, [0.1]);
    expect(robot.written()).toEqual(["left 0.1 command", "right 0.1 command"]);
    expect(robot.take("stream").at(-1)).toEqual({ kind: "stream", name: "head", values: [0.1] });
  });

  test("with the wrong number of values is refused, and the driver can read why for 3 s", () => {
    const robot = arm();
    robot.stream("joints", [1]);
    expect(robot.written()).toEqual([]);
    robot.send(NEUTRAL);
    robot.pass(2950);
    expect(robot.beacon.cause).toMatchObject({ code: "stream_length" });
    robot.pass(50);
    expect(robot.beacon.cause).toBeUndefined();
  });

  test.each([
    ["a stream", (robot) => robot.stream("tool", [0.1]), undefined],
    ["the base", (robot) => robot.send(FORWARD), undefined],
    ["nothing", (robot) => robot.stream("tool", []), "stream_length"],
  ])("that was refused is reported only until something moves again: %s", (_what, command, code) => {
    const robot = arm();
    robot.stream("joints", [1]);
    robot.send(NEUTRAL);
    command(robot);
    robot.pass(100);
    expect(robot.beacon.cause?.code).toBe(code);
  });

  test("stops when its controller goes away, and is refused until it is back", () => {
    const robot = arm();
    robot.hold("tool", [0.1], 0);
    robot.away("jaw", true);
    robot.away("no such stream", true);
    expect(robot.written()).toEqual([]);
    robot.away("tool", true);
    expect(robot.written()).toEqual(["tool 0 stream_away"]);
    robot.send(NEUTRAL);
    robot.stream("tool", [0.1]);
    robot.away("tool", false);
    robot.stream("tool", [0.1]);
    expect(robot.written()).toEqual([]);
    robot.send(NEUTRAL);
    robot.pass(50);
    expect(robot.hold("tool", [0.1], 0)).toEqual([0.1]);
  });

  test("reports its output and its joints in each beacon, and nothing that is stale", () => {
    const robot = arm();
    robot.hold("jaw", [0], 100);
    robot.pass(50);
    const status = () => robot.beacon.streams.map(({ output, measured }) => [rounded(output), measured]);
    expect(status()).toEqual([
      [[0], []],
      [
        [0.5, 1],
        [0.5, 1],
      ],
      [[0, 0], []],
      [[0.7], [0.8]],
    ]);
    robot.at = { b: 2, c: 3 };
    robot.pass(600);
    expect(status()).toEqual([
      [[0], []],
      [[], []],
      [
        [0, 0],
        [2, 3],
      ],
      [[], []],
    ]);
  });
});
