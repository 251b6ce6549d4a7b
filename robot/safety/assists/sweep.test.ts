import { expect, test } from "@jest/globals";
import { ORIGIN, poseAfter, relativeTo } from "../../../protocol/drive/arc.ts";
import { cornerSpeed, distanceTo, footprintOf } from "../../../protocol/drive/footprint.ts";
import { seeded } from "../../../test/support/safety-core.ts";
import { sweepOf } from "./sweep.ts";

const CLEARANCE = 0.05;
const HORIZON_S = 8;
// biome-ignore format: one corner a line would hide the shapes
const SHAPES = {
  round: 0.3,
  slanted: [[0.5, 0.1], [-0.1, 0.4], [-0.3, -0.2], [0.2, -0.35]],
  "clockwise fork": [[-0.3, 0.4], [0.6, 0.4], [0.6, 0.3], [0.1, 0.3], [0.1, -0.3], [0.6, -0.3], [0.6, -0.4], [-0.3, -0.4]],
};

/** Drives in steps that are too short to reach the point, until it is reached. */
function steppedSeconds(footprint, twist, point) {
  const speed = cornerSpeed(footprint, twist);
  for (let seconds = 0; seconds < HORIZON_S; ) {
    const { x, y } = relativeTo(poseAfter(twist, seconds), { ...ORIGIN, ...point });
    const gap = distanceTo(footprint, x, y) - CLEARANCE;
    if (gap < 1e-6) return seconds;
    seconds += gap / speed;
  }
  return HORIZON_S;
}

test.each(Object.entries(SHAPES))(
  "the time of contact is that found by driving there in steps (%s)",
  (_name, shape) => {
    const footprint = footprintOf(shape);
    const between = seeded(1);
    let contacts = 0;
    for (let round = 0; round < 150; round++) {
      const twist = { vx: between(-1, 1), vy: between(-1, 1), wz: round % 3 ? between(-2, 2) : 0 };
      const point = { x: between(-0.9, 0.9), y: between(-0.9, 0.9) };
      if (distanceTo(footprint, point.x, point.y) <= CLEARANCE) continue;
      const seconds = Math.min(HORIZON_S, sweepOf(footprint, CLEARANCE, twist)(point.x, point.y));
      expect(seconds).toBeCloseTo(steppedSeconds(footprint, twist, point), 3);
      if (seconds < HORIZON_S) contacts++;
    }
    expect(contacts).toBeGreaterThan(20);
  },
);

test.each([1e-3, 2e-5, 1e-6, 1e-300])("a turn of %d rad/s gives nearly what a line gives", (wz) => {
  for (const shape of Object.values(SHAPES)) {
    const seconds = (turn) => sweepOf(footprintOf(shape), CLEARANCE, { vx: 1, vy: 0, wz: turn })(2, 0.02);
    expect(seconds(wz)).toBeCloseTo(seconds(0), 2);
  }
});

test("a corner that leads is the first to arrive", () => {
  const sweep = sweepOf(footprintOf(SHAPES.slanted), CLEARANCE, { vx: 0, vy: 1, wz: 0 });
  expect(sweep(-0.1, 1)).toBeCloseTo(0.55, 6);
});

test("a round robot that turns on the spot reaches nothing", () => {
  expect(sweepOf(footprintOf(0.3), CLEARANCE, { vx: 0, vy: 0, wz: 1 })(0.36, 0)).toBe(Infinity);
});
