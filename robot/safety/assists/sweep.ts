/** When a robot that follows a constant twist first comes within a clearance of a point. */
import type { Point } from "../../../protocol/drive/arc.ts";
import type { Footprint } from "../../../protocol/drive/footprint.ts";
import type { Twist } from "../../../protocol/drive/twist.ts";

/** An arc with a larger radius counts as straight. Over 10 m the two differ by half a millimetre. */
const STRAIGHT_RADIUS_M = 100_000;
const NEVER = Number.POSITIVE_INFINITY;
const TURN = 2 * Math.PI;

/** A segment: from (x, y), for `length` along the unit vector (alongX, alongY). */
interface Side extends Point {
  alongX: number;
  alongY: number;
  length: number;
}

/** Seconds until the point at (x, y) is reached, or infinity. The point must start outside the clearance. */
export type Sweep = (x: number, y: number) => number;

/**
 * The footprint with its clearance is bounded by a circle round each corner and a side beside each edge. In the
 * robot's frame a point moves on a line, or on a circle round the centre of the turn. Its first crossing is the contact.
 */
export function sweepOf({ corners, radius }: Footprint, clearance: number, twist: Twist): Sweep {
  const grown = radius + clearance;
  const sides = sidesOf(corners, grown);
  // Stryker disable next-line EqualityOperator: at that radius both give the same answer.
  const straight = Math.hypot(twist.vx, twist.vy) >= Math.abs(twist.wz) * STRAIGHT_RADIUS_M;
  return (straight ? straightSweep : turningSweep)(corners, grown, sides, twist);
}

/** Both sides of each edge, so that the corners may go either way round. */
function sidesOf(corners: Point[], offset: number): Side[] {
  return corners.flatMap((to, index) => {
    const from = corners.at(index - 1) as Point;
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    // An edge of no length gives NaN, which no comparison below accepts.
    const [alongX, alongY] = [(to.x - from.x) / length, (to.y - from.y) / length];
    return [offset, -offset].map((by) => ({
      x: from.x - alongY * by,
      y: from.y + alongX * by,
      alongX,
      alongY,
      length,
    }));
  });
}

// Stryker disable EqualityOperator: a crossing exactly at a side's end is also one of the corner's circle.
function straightSweep(corners: Point[], grown: number, sides: Side[], { vx, vy }: Twist): Sweep {
  const speedSquared = vx ** 2 + vy ** 2;
  return (x, y) => {
    let first = NEVER;
    for (const corner of corners) {
      const awayX = x - corner.x;
      const awayY = y - corner.y;
      const closing = awayX * vx + awayY * vy;
      const root = Math.sqrt(closing ** 2 - speedSquared * (awayX ** 2 + awayY ** 2 - grown ** 2));
      const seconds = (closing - root) / speedSquared;
      if (seconds >= 0) first = Math.min(first, seconds);
    }
    for (const side of sides) {
      const awayX = x - side.x;
      const awayY = y - side.y;
      const seconds = (side.alongX * awayY - side.alongY * awayX) / (side.alongX * vy - side.alongY * vx);
      const along = (awayX - vx * seconds) * side.alongX + (awayY - vy * seconds) * side.alongY;
      if (seconds >= 0 && along >= 0 && along <= side.length) first = Math.min(first, seconds);
    }
    return first;
  };
}

function turningSweep(corners: Point[], grown: number, sides: Side[], { vx, vy, wz }: Twist): Sweep {
  // Stryker disable next-line ArithmeticOperator: dividing by a sign is multiplying by it.
  const withTurn = (value: number): number => value * Math.sign(wz);
  const centre = { x: -vy / wz, y: vx / wz };
  // Everything below is measured from the centre of the turn.
  const circles = corners.map((corner) => {
    const [x, y] = [corner.x - centre.x, corner.y - centre.y];
    const distance = Math.hypot(x, y);
    return { unitX: x / distance, unitY: y / distance, distance };
  });
  const lines = sides.map(({ x, y, alongX, alongY, length }) => {
    const start = (x - centre.x) * alongX + (y - centre.y) * alongY;
    const across = (y - centre.y) * alongX - (x - centre.x) * alongY;
    return { alongX, alongY, across, start, end: start + length };
  });
  /** The point turns against the robot. The crossing is given along a unit vector and to its left. */
  const secondsTo = (
    x: number,
    y: number,
    unitX: number,
    unitY: number,
    along: number,
    left: number,
  ): number => {
    const toX = unitX * along - unitY * left;
    const toY = unitY * along + unitX * left;
    const angle = withTurn(Math.atan2(toX * y - toY * x, toX * x + toY * y));
    return (angle < 0 ? angle + TURN : angle) / Math.abs(wz);
  };
  return (pointX, pointY) => {
    const x = pointX - centre.x;
    const y = pointY - centre.y;
    const orbit = Math.sqrt(x ** 2 + y ** 2);
    let first = NEVER;
    for (const { unitX, unitY, distance } of circles) {
      // In this form the result keeps its precision on a very wide arc.
      const drop = (grown ** 2 - (orbit - distance) ** 2) / (2 * distance);
      const left = Math.sqrt(drop * (2 * orbit - drop));
      // The point enters a circle on the side that it comes from.
      if (left >= 0) first = Math.min(first, secondsTo(x, y, unitX, unitY, orbit - drop, withTurn(left)));
    }
    for (const { alongX, alongY, across, start, end } of lines) {
      const half = Math.sqrt((orbit - across) * (orbit + across));
      if (half >= start && half <= end)
        first = Math.min(first, secondsTo(x, y, alongX, alongY, half, across));
      if (-half >= start && -half <= end)
        first = Math.min(first, secondsTo(x, y, alongX, alongY, -half, across));
    }
    return first;
  };
}
