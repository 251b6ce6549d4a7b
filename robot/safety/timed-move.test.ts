import { describe, expect, test } from "@jest/globals";
import { coreOnClock, FORWARD, NEUTRAL } from "../../test/support/safety-core.ts";

const stopsOf = (robot) => robot.outputs().filter((output) => output.startsWith("0 "));

describe("a Move", () => {
  test("repeats its twist without boost for its time, under a lease of its own", () => {
    const robot = coreOnClock({ boost: 2, publishHz: 20 });
    robot.move("Ada", { twist: { ...NEUTRAL, vx: 9 }, durationMs: 160 });
    robot.wait(159);
    expect([robot.outputs(), robot.core.state.driver.name]).toEqual([Array(4).fill("0.8 command"), "Ada"]);
    robot.wait(1);
    expect([robot.outputs(), robot.told("ended")]).toEqual([["0 move_done"], ["Ada's move move_done"]]);
    expect([robot.core.state.driver, robot.take("beacon")]).toEqual([undefined, []]);
  });

  test("may last 5 s, with no watchdog on its caller's commands", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.move("Ada", { durationMs: 5000 });
    robot.wait(4999);
    expect(stopsOf(robot)).toEqual([]);
    robot.wait(1);
    expect([stopsOf(robot), robot.core.state.driver.id]).toEqual([["0 move_done"], "Ada"]);
  });

  test("is replaced by its caller's next with no zero between", () => {
    const robot = coreOnClock();
    robot.move("Ada", { id: "first" });
    robot.move("Ada", { id: "second", twist: { ...NEUTRAL, vx: 0.2 } });
    robot.gone("first");
    expect([robot.outputs(), robot.told("ended")]).toEqual([
      ["0.5 command", "0.2 command"],
      ["first move_replaced"],
    ]);
    expect(robot.take("granted")).toHaveLength(1);
  });

  test("goes on under its caller's neutral commands, and gives way to any other", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.move("Ada");
    robot.send(NEUTRAL);
    robot.send({ ...NEUTRAL, vx: 0.2 });
    robot.wait(100);
    expect([robot.outputs(), robot.told("ended")]).toEqual([
      ["0.5 command", "0.2 command"],
      ["Ada's move move_replaced"],
    ]);
  });

  test("on a lease of its own takes no commands, and cannot be asked to hand over", () => {
    const robot = coreOnClock();
    robot.move("Ada");
    robot.send(NEUTRAL);
    robot.send({ ...NEUTRAL, vx: 0.2 });
    robot.acquire("Bob", { contest: "ask" });
    expect([robot.outputs(), robot.told("refused")]).toEqual([["0.5 command"], ["Bob held"]]);
  });

  test.each([
    ["its caller leaving", "released", (robot) => robot.gone("Ada's move")],
    ["a stop", "stop", (robot) => robot.stop("Bob")],
    ["an admin", "taken", (robot) => robot.acquire("Root", { contest: "take" })],
    ["its caller taking the lease", "move_replaced", (robot) => robot.acquire("Ada")],
  ])("ends early on %s", (_what, code, act) => {
    const robot = coreOnClock();
    robot.move("Ada");
    robot.forget();
    act(robot);
    robot.wait(100);
    expect([robot.outputs(), robot.told("ended")]).toEqual([[`0 ${code}`], [`Ada's move ${code}`]]);
    expect(robot.take("freed")).toHaveLength(1);
  });

  test("ends when the hub has been silent about it for a second", () => {
    const robot = coreOnClock();
    robot.drive();
    robot.move("Ada");
    robot.wait(500);
    robot.alive.delete("Ada's move");
    robot.wait(999);
    expect(stopsOf(robot)).toEqual([]);
    robot.wait(1);
    expect(stopsOf(robot)).toEqual(["0 link_lost"]);
  });

  test("keeps its own lease for as long as moves follow each other", () => {
    const robot = coreOnClock();
    for (const id of ["first", "second", "third"]) {
      robot.alive.clear();
      robot.move("Ada", { id });
      robot.wait(1900);
    }
    expect(stopsOf(robot)).toEqual([]);
  });

  test("is refused for 2 s after another's stop, whatever its caller stops since", () => {
    const robot = coreOnClock();
    robot.stop("Bob");
    robot.wait(1000);
    robot.move("Ada");
    robot.stop("Ada");
    robot.stop("Ada");
    robot.wait(999);
    robot.move("Ada");
    const refusals = robot.take("refused").map(({ cause }) => cause.message);
    expect(refusals).toEqual(Array(2).fill("Bob has just stopped the robot. Try again in 2 s."));
    robot.wait(1);
    robot.move("Ada");
    expect(robot.outputs().at(-1)).toBe("0.5 command");
  });

  test("may follow its caller's own stop, but is overtaken by it", () => {
    const robot = coreOnClock();
    robot.stop("Ada");
    robot.move("Ada", { id: "on its way", echoMs: robot.now - 1 });
    robot.move("Ada");
    expect([robot.told("refused"), robot.outputs()]).toEqual([
      ["on its way stop"],
      ["0 stop", "0.5 command"],
    ]);
  });

  test.each([
    ["invalid", () => ({ durationMs: 5001 })],
    ["invalid", () => ({ durationMs: 0 })],
    ["invalid", () => ({ durationMs: Number.NaN })],
    ["invalid", () => ({ twist: { ...FORWARD, wz: Infinity } })],
    ["stale", (robot) => ({ echoMs: robot.now - 501 })],
    ["stale", (robot) => ({ echoMs: robot.now + 1 })],
    ["stale", () => ({ waitedMs: 501 })],
    ["held", (robot) => robot.acquire("Bob")],
    ["local", (robot) => robot.pad(0.1)],
    ["emergency_stop", (robot) => robot.stop("Ada", true)],
  ])("is refused as %s", (code, prepare) => {
    const robot = coreOnClock();
    const fields = prepare(robot);
    robot.forget();
    robot.move("Ada", fields);
    robot.wait(100);
    expect([robot.told("refused"), robot.outputs(), robot.take("granted")]).toEqual([
      [`Ada's move ${code}`],
      [],
      [],
    ]);
  });

  test("may be as old as a command", () => {
    const robot = coreOnClock();
    robot.move("Ada", { echoMs: robot.now - 500, waitedMs: 500 });
    expect(robot.outputs()).toEqual(["0.5 command"]);
  });
});
