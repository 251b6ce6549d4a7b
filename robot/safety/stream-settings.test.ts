import { expect, test } from "@jest/globals";
import { streamSpecs } from "./stream-settings.ts";

const joint = (name, more = {}) => ({ name, min: -1, max: 1, rate: 1, ...more });
const joints = (count) => Array.from({ length: count }, (_, index) => joint(`j${index}`));
const many = (count, axes) =>
  Object.fromEntries(joints(count).map(({ name }) => [name, { kind: "position", axes: joints(axes) }]));

test("a twist has six slow axes unless told otherwise, and a velocity reaches its limit in a quarter second", () => {
  const [tool, slide, hand, head] = streamSpecs({
    tool: { kind: "twist" },
    slide: {
      kind: "velocity",
      group: "arm",
      axes: [
        { name: "a", min: -2, max: 0 },
        { name: "b", min: 0, max: 1 },
      ],
    },
    hand: { kind: "gripper", closesAt: "max", axes: [joint("jaw")] },
    head: {
      kind: "head",
      axes: [joint("pan", { min: 1, max: 2 }), joint("tilt", { min: -2, max: -1, grips: true })],
    },
  });
  expect(tool).toEqual({
    name: "tool",
    kind: "twist",
    group: "",
    closesAtMax: false,
    axes: [
      ...["x", "y", "z"].map((name) => ({ name, min: -0.1, max: 0.1, rate: 0.4 })),
      ...["roll", "pitch", "yaw"].map((name) => ({ name, min: -0.5, max: 0.5, rate: 2 })),
    ],
  });
  expect(slide).toMatchObject({ group: "arm", axes: [{ rate: 8 }, { rate: 4 }] });
  expect(hand).toMatchObject({ closesAtMax: true, axes: [{ grips: true }] });
  expect(head.axes.map(({ grips }) => grips)).toEqual([undefined, true]);
});

test.each([
  [{ kind: "effort" }, "kind: choose from twist, velocity, position"],
  [{ kind: "position" }, "axes: list the joints"],
  [{ kind: "head", axes: joints(1) }, "axes: a head has two axes"],
  [{ kind: "gripper", axes: joints(2) }, "axes: a gripper has one axis"],
  [{ kind: "position", axes: [joint("a"), joint("a")] }, 'axes.1: "a" is listed twice'],
  [{ kind: "twist", axes: [joint("up")] }, 'axes.0: a twist has no axis "up". Choose from x, y, z'],
  [{ kind: "velocity", axes: [{ name: "x" }] }, 'axes.0: give "x" a min and a max'],
  [{ kind: "position", axes: [joint("a", { min: undefined })] }, 'axes.0: give "a" a min and a max'],
  [{ kind: "position", axes: [joint("a", { min: 1 })] }, 'axes.0: give "a" a min and a max'],
  [{ kind: "position", axes: [joint("a", { max: Infinity })] }, 'axes.0: give "a" a min and a max'],
  [{ kind: "velocity", axes: [joint("a", { min: 0.5 })] }, 'axes.0: the range of "a" must include zero'],
  [{ kind: "velocity", axes: [joint("a", { max: -0.5 })] }, 'axes.0: the range of "a" must include zero'],
  [{ kind: "velocity", axes: [joint("a", { grips: true })] }, 'axes.0: "a" cannot grip'],
  [{ kind: "position", axes: [joint("a", { rate: undefined })] }, 'axes.0: give "a" a rate'],
  [{ kind: "position", axes: [joint("a", { rate: 0 })] }, 'axes.0: give "a" a rate'],
  [{ kind: "position", axes: [joint("a", { rate: Infinity })] }, 'axes.0: give "a" a rate'],
])("%j is refused", (arm, problem) => {
  expect(() => streamSpecs({ arm })).toThrow(`drive.streams.arm.${problem}`);
});

test.each([" arm", "arm ", "", "a".repeat(65)])("%j is no stream name", (name) => {
  expect(() => streamSpecs({ [name]: { kind: "twist" } })).toThrow(
    `drive.streams: "${name}" is no stream name`,
  );
});

test("a robot has at most 16 streams, and 64 axes in all", () => {
  expect(streamSpecs(many(16, 4))).toHaveLength(16);
  expect(() => streamSpecs(many(17, 1))).toThrow(
    "streams: a robot has at most 16 streams with 64 axes in all, not 17 with 17",
  );
  expect(() => streamSpecs(many(5, 13))).toThrow("not 5 with 65");
});
