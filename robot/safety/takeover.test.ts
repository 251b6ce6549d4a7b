import { caller, coreOnClock, FORWARD, NEUTRAL } from "../../test/support/safety-core.ts";

const person = (name, fields) => ({ caller: { ...caller(name), person: true }, ...fields });

/** Ada has taken over from a program that was driving. */
function takenOver() {
  const robot = coreOnClock();
  robot.drive("Policy");
  robot.acquire("Ada", person("Ada"));
  return robot;
}

test.each(["none", "ask", "take"])(
  "a person takes a program's lease at once, through zero (%s)",
  (contest) => {
    const robot = coreOnClock();
    robot.drive("Policy");
    robot.acquire("Ada", person("Ada", { contest }));
    expect(robot.outputs()).toEqual(["0 taken_over"]);
    expect(robot.told("ended")).toEqual(["Policy taken_over"]);
    expect(robot.core.state).toMatchObject({
      driver: { name: "Ada" },
      takeover: { program: { name: "Policy" }, by: "Ada", handedBack: false },
    });
  },
);

test("a person takes over from a Move, unless it is their own", () => {
  const robot = coreOnClock();
  robot.move("Ada");
  robot.acquire("Ada", person("Ada"));
  expect(robot.core.state.takeover).toBeUndefined();
  robot.gone("Ada");
  robot.move("Model");
  robot.forget();
  robot.acquire("Ada", person("Ada"));
  expect(robot.told("ended")).toEqual(["Model's move taken_over"]);
});

test("a person must still ask a person, and a program a program", () => {
  for (const fields of [person, () => ({})]) {
    const robot = coreOnClock();
    robot.drive("Ada", fields("Ada"));
    robot.acquire("Bo", fields("Bo"));
    expect(robot.told("refused")).toEqual(["Bo held"]);
  }
});

test("no program gets the lease back from an idle person, by asking or as an admin", () => {
  const robot = takenOver();
  robot.wait(61_000);
  for (const contest of ["none", "ask", "take"]) robot.acquire("Policy", { contest });
  expect(robot.told("refused")).toEqual(Array(3).fill("Policy taken_over"));
});

test("a person who leaves without handing back leaves every program paused", () => {
  const robot = takenOver();
  robot.gone("Ada");
  robot.wait(3000);
  robot.forget();
  robot.acquire("Restarted");
  robot.move("Policy");
  expect(robot.told("refused")).toEqual(["Restarted taken_over", "Policy's move taken_over"]);
  expect(robot.publish("Policy").code).toBe("taken_over");
  expect(robot.publish("Bo")).toBeUndefined();
  expect(robot.outputs()).toEqual([]);
});

test("a takeover and its handback are given out to be stored, and a core that starts with one pauses programs", () => {
  const first = takenOver();
  const { takeover } = first.core.state;
  first.step({ kind: "hand_back", id: "Ada" });
  expect(first.take("takeover").map((effect) => effect.takeover)).toEqual([
    takeover,
    { ...takeover, handedBack: true },
  ]);

  const restarted = coreOnClock({ takeover });
  restarted.acquire("Policy");
  expect(restarted.told("refused")).toEqual(["Policy taken_over"]);
  expect(restarted.publish("Policy").code).toBe("taken_over");
});

test("the person's own Move runs during a takeover", () => {
  const robot = takenOver();
  robot.forget();
  robot.move("Ada");
  expect(robot.outputs()).toEqual(["0.5 command"]);
});

test("a handback stops the robot and grants nothing, and the program may then ask again", () => {
  const robot = takenOver();
  robot.send(NEUTRAL);
  robot.send(FORWARD);
  robot.acquire("Bo", person("Bo", { contest: "ask" }));
  robot.forget();
  robot.step({ kind: "hand_back", id: "Ada" });
  expect(robot.outputs()).toEqual(["0 handed_back"]);
  expect(robot.told("ended")).toEqual(["Ada handed_back"]);
  expect(robot.core.state).toMatchObject({ driver: undefined, takeover: { handedBack: true } });
  robot.drive("Policy");
  expect(robot.core.state.takeover).toBeUndefined();
});

test("only the holder hands back, and it may be another person than the one who took over", () => {
  const robot = takenOver();
  robot.step({ kind: "hand_back", id: "Policy" });
  robot.gone("Ada");
  robot.step({ kind: "hand_back", id: "Ada" });
  robot.acquire("Bo", person("Bo"));
  expect(robot.core.state.takeover).toMatchObject({ by: "Ada", handedBack: false });
  robot.step({ kind: "hand_back", id: "Bo" });
  expect(robot.core.state.takeover).toMatchObject({ by: "Bo", handedBack: true });
});

test("a handback with no takeover changes nothing", () => {
  const robot = coreOnClock();
  robot.drive("Ada", person("Ada"));
  robot.step({ kind: "hand_back", id: "Ada" });
  expect(robot.core.state).toMatchObject({ driver: { name: "Ada" }, takeover: undefined });
});
