import { expect, test } from "@jest/globals";
import { Arm } from "./arm.ts";
import { PAD } from "./block.ts";
import { render } from "./cameras.ts";
import { HOME } from "./model.ts";

const near = (values) => values.map((value) => expect.closeTo(value, 2));

/** As a driver does it with one key at a time. */
function moveBy(arm, offsets) {
  for (const [axis, metres] of offsets.entries()) {
    arm.moveTool([0, 1, 2, 3, 4, 5].map((each) => (each === axis ? 0.1 * Math.sign(metres) : 0)));
    arm.advance(Math.abs(metres) / 0.1);
  }
  arm.moveTool([0, 0, 0, 0, 0, 0]);
}

function grip(arm, metres) {
  arm.moveGripper(metres);
  arm.advance(1);
}

test("a twist moves the tool in straight lines and keeps its direction", () => {
  const arm = new Arm();
  const [x, y, z] = arm.tool.origin;
  moveBy(arm, [0.1, -0.15, 0.05]);
  expect(arm.tool.origin).toEqual(near([x + 0.1, y - 0.15, z + 0.05]));
  expect(arm.tool.axes[2]).toEqual(near([0, 0, -1]));
});

test.each([0, 0.015, -0.015])(
  "the block is picked up from %d m off its middle, carried, and dropped on the pad",
  (miss) => {
    const arm = new Arm();
    moveBy(arm, [arm.block.centre[0] - arm.tool.origin[0] + miss, miss, -1]);
    grip(arm, 0);
    expect([arm.block.held, arm.gripperM]).toEqual([true, 0.02]);
    moveBy(arm, [0, 0, 0.1]);
    moveBy(arm, [PAD.x - arm.block.centre[0], PAD.y - arm.block.centre[1]]);
    expect([arm.block.isOnPad, arm.block.centre]).toEqual([false, near([PAD.x, PAD.y, 0.12])]);
    grip(arm, 0.04);
    expect([arm.block.isOnPad, arm.block.centre]).toEqual([true, near([PAD.x, PAD.y, 0.02])]);
  },
);

test("a gripper that closes beside the block or above it takes nothing, and one that comes down closed pushes it aside", () => {
  const arm = new Arm();
  const start = arm.block.centre;
  moveBy(arm, [start[0] - arm.tool.origin[0], 0.005]);
  grip(arm, 0);
  expect([arm.block.held, arm.gripperM, arm.block.centre]).toEqual([false, 0, start]);
  moveBy(arm, [0, 0, -1]);
  expect([arm.block.held, arm.block.centre]).toEqual([false, near([start[0], -0.025, 0.02])]);
});

test("joint positions are followed, but not through the table", () => {
  const arm = new Arm();
  arm.moveJoints(HOME.with(0, 1));
  arm.advance(1);
  expect(arm.joints.shoulder_pan).toBe(1);
  arm.moveJoints(HOME.with(1, 1.6));
  arm.advance(3);
  expect(arm.joints.shoulder_lift).toBeLessThan(1.5);
  expect(arm.tool.origin[2]).toBeGreaterThan(0);
});

test.each(["scene", "wrist"])("at the start, the %s camera shows the block and the pad", (camera) => {
  const pixels = render(new Arm(), camera, 160, 120);
  const count = (isColour) =>
    pixels.filter((_, at) => at % 4 === 0 && isColour(pixels[at], pixels[at + 1])).length;
  expect(count((red, green) => red > 3 * green)).toBeGreaterThan(20);
  expect(count((red, green) => green > 2 * red)).toBeGreaterThan(20);
});
