import { expect, test } from "@jest/globals";
import { layoutOf, outlineOf } from "./layout.ts";
import { actionNames, nearestIndices, rowsOf, rowTimes } from "./rows.ts";
import { vectorStats } from "./stats.ts";

const streams = [
  { name: "tool", kind: "twist", group: "arm", axes: [{ name: "x" }] },
  { name: "joints", kind: "position", group: "arm", axes: [{ name: "elbow" }] },
  { name: "gripper", kind: "gripper", group: "", axes: [{ name: "finger", grips: true }] },
];
const timed = (...pairs) => pairs.map(([timeMs, value]) => ({ timeMs, value }));
const command = (stream, value, more = {}) => ({
  stream,
  values: [value],
  cause: "command",
  by: "A",
  ...more,
});

function episode(actions, drivers = []) {
  const state = new Map([
    ["finger", timed([0, 0.02])],
    ["elbow", timed([0, 1], [140, 2], [290, 3])],
  ]);
  return { header: { clock_ms: 5000, cameras: [], base: false, streams }, state, actions, drivers };
}

function rows(log, chosen) {
  return rowsOf(log, layoutOf([outlineOf("a", log)], chosen), [0, 100, 200, 300]);
}

test("rows are evenly spaced, and each takes the nearest sample", () => {
  expect(rowTimes({ startMs: 50, endMs: 260 }, 10)).toEqual([50, 150, 250]);
  expect(nearestIndices(timed([40], [40], [170], [180], [900]), [0, 100, 200, 300, 600])).toEqual([
    1, 1, 3, 3, 4,
  ]);
});

test("a position with no target in force is its joint's, and a velocity's is zero", () => {
  const log = episode(
    timed(
      [0, command("joints", 9, { cause: "released", earlier: true })],
      [50, command("joints", 1.5)],
      [150, command("joints", 1.6, { cause: "stop", by: undefined })],
      [250, command("tool", 0.1)],
    ),
  );
  expect(rows(log).map(({ action }) => action)).toEqual([
    [0, 1, 0.02],
    [0, 1.5, 0.02],
    [0, 1.6, 0.02],
    [0.1, 3, 0.02],
  ]);
  expect(rows(log).map(({ state }) => state)).toEqual([
    [1, 0.02],
    [2, 0.02],
    [2, 0.02],
    [3, 0.02],
  ]);
});

test("a gripper that was closed before the episode keeps its grip", () => {
  const log = episode(timed([0, command("gripper", 0, { cause: "released", earlier: true })]));
  expect(rows(log, ["gripper"]).map(({ action }) => action)).toEqual([[0], [0], [0], [0]]);
});

test("a row says who had control, and how old the frame was that the action answered", () => {
  const seen = { camera: "wrist", frame_capture_ms: 5020 };
  const log = episode(
    timed(
      [90, command("tool", 0.1, seen)],
      [150, command("tool", 0, { cause: "taken_over", by: undefined })],
    ),
    timed([0, {}], [80, { name: "policy", person: false }], [150, { name: "A", person: true }]),
  );
  expect(rows(log).map(({ actor, actorName, seen }) => [actor, actorName, seen])).toEqual([
    [0, "", undefined],
    [2, "policy", { camera: "wrist", ageS: 0.08 }],
    [1, "A", undefined],
    [1, "A", undefined],
  ]);
});

test("the action has the commanded streams and the gripper, and episodes of different robots are refused", () => {
  const outline = outlineOf("a", episode(timed([0, command("tool", 0.1)])));
  expect(actionNames(layoutOf([outline], undefined))).toEqual(["tool.x", "gripper.finger"]);
  expect(() => layoutOf([outline], ["leg"])).toThrow("only tool, joints, gripper");
  expect(() => layoutOf([outline, { ...outline, path: "b", state: ["elbow"] }], undefined)).toThrow(
    "b has the state",
  );
});

test("statistics are those of NumPy", () => {
  expect(vectorStats([[4], [1], [2], [9]])).toMatchObject({
    min: [1],
    max: [9],
    mean: [4],
    std: [Math.sqrt(9.5)],
    q50: [3],
    q90: [expect.closeTo(7.5)],
    count: [4],
  });
});
