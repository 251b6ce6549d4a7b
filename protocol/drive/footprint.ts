import type { Point } from "./arc.ts";
import type { Twist } from "./twist.ts";

/** The robot from above: everything within `radius` of a polygon. A round robot has one corner, at the origin. */
export interface Footprint {
  corners: Point[];
  radius: number;
}

/** As an owner gives it: a radius, or the corners in order as [x, y]. */
export type FootprintSetting = number | readonly (readonly [number, number])[];

export function footprintOf(setting: FootprintSetting): Footprint {
  if (typeof setting === "number") return { corners: [{ x: 0, y: 0 }], radius: setting };
  return { corners: setting.map(([x, y]) => ({ x, y })), radius: 0 };
}

/** How far the robot reaches from its origin. */
export function reachOf({ corners, radius }: Footprint): number {
  return Math.max(...corners.map(({ x, y }) => Math.hypot(x, y))) + radius;
}

/** How fast the twist moves the robot's fastest corner. It is zero for a round robot that turns on the spot. */
export function cornerSpeed({ corners }: Footprint, { vx, vy, wz }: Twist): number {
  return Math.max(...corners.map(({ x, y }) => Math.hypot(vx - wz * y, vy + wz * x)));
}

/** Metres from the robot's outline to a point. It is negative for a point on the robot. */
export function distanceTo({ corners, radius }: Footprint, x: number, y: number): number {
  let nearestSquared = Number.POSITIVE_INFINITY;
  let inside = false;
  let from = corners[corners.length - 1] as Point;
  for (const to of corners) {
    const edgeX = to.x - from.x;
    const edgeY = to.y - from.y;
    const awayX = x - from.x;
    const awayY = y - from.y;
    const along = Math.min(1, Math.max(0, (awayX * edgeX + awayY * edgeY) / (edgeX ** 2 + edgeY ** 2) || 0));
    nearestSquared = Math.min(nearestSquared, (awayX - along * edgeX) ** 2 + (awayY - along * edgeY) ** 2);
    // Stryker disable next-line EqualityOperator: a point on the outline is at no distance, on whichever side it counts.
    if (from.y > y !== to.y > y && awayX < (edgeX * awayY) / edgeY) inside = !inside;
    from = to;
  }
  const nearest = Math.sqrt(nearestSquared);
  return (inside ? -nearest : nearest) - radius;
}
