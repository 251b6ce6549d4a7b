import {
  fromFrame,
  type Point,
  type Pose,
  relativeTo,
  speedToStopWithin,
  stoppingDistance,
} from "../../../protocol/drive/arc.ts";
import { cornerSpeed, distanceTo, type Footprint, reachOf } from "../../../protocol/drive/footprint.ts";
import type { Twist } from "../../../protocol/drive/twist.ts";
import type { DriveSettings } from "../settings.ts";
import type { DeadReckoning } from "./dead-reckoning.ts";
import { type Limit, linearSpeed, lowest, scaleTo } from "./limit.ts";
import type { ObstacleSettings } from "./settings.ts";
import { type Surroundings, seesToward } from "./surroundings.ts";
import { sweepOf } from "./sweep.ts";

/** A lower cap is zero, so that an approach ends. Slower motion also counts as rest. */
const LEAST_SPEED_M_S = 0.02;
/** An output holds until the next command, which may be two periods away, or this long. */
const LEAST_HOLD_S = 0.1;
/** Keeps the nearest point just outside a clearance that was narrowed for it. */
const TOLERANCE_M = 1e-4;
/** A sensor sees a way if it sees the robot's width this far ahead of the robot. */
const LOOK_AHEAD_M = 1;

/** The room along an arc: how far the fastest corner can go before `obstacle` comes within the clearance. */
interface Room {
  metres: number;
  obstacle?: Point;
}

interface NearPoint extends Point {
  /** From the robot's outline. */
  distance: number;
}

/** Caps a twist so that the robot can stop short of every point on the arc that it would drive. */
export class ObstacleGuard {
  readonly #footprint: Footprint;
  readonly #reach: number;
  readonly #settings: ObstacleSettings;
  readonly #motion: DeadReckoning;
  readonly #braking: number;
  readonly #reactionS: number;
  /** The base's reaction, and the wait for the next command. */
  readonly #plannedS: number;
  readonly #sensors = new Set<string>();
  /** The newest reading of each sensor that is not silent, with the robot's pose when it was taken. */
  readonly #readings = new Map<string, { surroundings: Surroundings; takenMs: number; pose: Pose }>();

  constructor(footprint: Footprint, settings: ObstacleSettings, drive: DriveSettings, motion: DeadReckoning) {
    this.#footprint = footprint;
    this.#reach = reachOf(footprint);
    this.#settings = settings;
    this.#motion = motion;
    this.#braking = drive.braking;
    this.#reactionS = drive.reactionMs / 1000;
    this.#plannedS = this.#reactionS + Math.max(LEAST_HOLD_S, 2 / drive.publishHz);
  }

  see(sensor: string, surroundings: Surroundings, takenMs: number): void {
    this.#sensors.add(sensor);
    this.#readings.set(sensor, { surroundings, takenMs, pose: this.#motion.poseAt(takenMs) });
  }

  /** The factor that makes the twist a crawl. */
  crawlScale(twist: Twist): number {
    return scaleTo(this.#settings.crawl, cornerSpeed(this.#footprint, twist));
  }

  limit(twist: Twist, nowMs: number): Limit | undefined {
    for (const [sensor, { takenMs }] of this.#readings)
      if (!(nowMs - takenMs <= this.#settings.timeoutMs)) this.#readings.delete(sensor);
    // One silent sensor is enough: it may be the only one that sees low things, or drops.
    const silent = this.#readings.size < Math.max(1, this.#sensors.size);
    const near = this.#pointsWithinReach([twist, this.#motion.velocity]);
    return lowest([
      this.#arcLimit(twist, near),
      this.#momentumLimit(twist, near),
      silent ? { assist: "sensor_silent", scale: this.crawlScale(twist) } : this.#viewLimit(twist),
    ]);
  }

  #arcLimit(twist: Twist, near: NearPoint[]): Limit {
    const room = this.#room(twist, near);
    return { assist: "obstacle", scale: this.#safeScale(twist, room), obstacle: room.obstacle };
  }

  /** The base cannot change its arc at once. While its present arc is short of room, what keeps it on that arc is capped. */
  #momentumLimit(twist: Twist, near: NearPoint[]): Limit | undefined {
    const { velocity } = this.#motion;
    const speed = cornerSpeed(this.#footprint, velocity);
    const along = this.#dot(twist, velocity);
    // Stryker disable next-line EqualityOperator: the threshold is not exact.
    if (speed < LEAST_SPEED_M_S || along <= 0) return undefined;
    const room = this.#room(velocity, near);
    // Stryker disable next-line EqualityOperator: nor is this one.
    const overruns = stoppingDistance(speed, this.#braking, this.#reactionS) > room.metres;
    const safe = overruns ? 0 : this.#safeScale(velocity, room);
    const scale = (safe * this.#dot(velocity, velocity)) / along;
    return { assist: "obstacle", scale, obstacle: room.obstacle };
  }

  /** Weighs turning by how far the corners are from the origin. */
  #dot(a: Twist, b: Twist): number {
    return a.vx * b.vx + a.vy * b.vy + a.wz * b.wz * (this.#reach - this.#footprint.radius) ** 2;
  }

  /** Infinity if the twist is safe as it is. */
  #safeScale(twist: Twist, { metres }: Room): number {
    const speed = cornerSpeed(this.#footprint, twist);
    // Stopping short by a second margin leaves room to turn away on the spot.
    const standOff = (this.#settings.margin * linearSpeed(twist)) / speed;
    const safe = speedToStopWithin(metres - standOff, this.#braking, this.#plannedS);
    // Stryker disable EqualityOperator: the thresholds are not exact.
    if (!(safe < speed)) return Number.POSITIVE_INFINITY;
    return safe < LEAST_SPEED_M_S ? 0 : safe / speed;
    // Stryker restore EqualityOperator
  }

  #room(twist: Twist, points: NearPoint[]): Room {
    const footprint = this.#footprint;
    const { margin } = this.#settings;
    const speed = cornerSpeed(footprint, twist);
    // A robot that is already within its margin may go anywhere that is no nearer.
    const nearest = points.reduce((least, { distance }) => Math.min(least, distance), margin + TOLERANCE_M);
    const sweep = sweepOf(footprint, Math.max(0, nearest - TOLERANCE_M), twist);
    let room: Room = { metres: Number.POSITIVE_INFINITY };
    for (const { x, y, distance } of points) {
      // Stryker disable next-line all: it only saves time. No point is reached in less than its distance.
      if (distance - margin > room.metres) continue;
      // Stryker disable next-line EqualityOperator: the threshold is not exact.
      const metres = distance > TOLERANCE_M ? sweep(x, y) * speed : this.#roomWhenTouching(x, y, twist);
      // Stryker disable next-line EqualityOperator: of two points as near, either will do.
      if (metres < room.metres) room = { metres, obstacle: { x, y } };
    }
    return room;
  }

  /** The robot has reached this point since it was seen. It may only move so that the point comes out again. */
  #roomWhenTouching(x: number, y: number, { vx, vy, wz }: Twist): number {
    const instantS = 1e-4;
    const after = distanceTo(this.#footprint, x - (vx - wz * y) * instantS, y - (vy + wz * x) * instantS);
    return after < distanceTo(this.#footprint, x, y) - 1e-8 ? 0 : Number.POSITIVE_INFINITY;
  }

  /** The obstacles that could limit any of these twists, moved to where they are now. */
  #pointsWithinReach(twists: Twist[]): NearPoint[] {
    const speed = Math.max(...twists.map((twist) => cornerSpeed(this.#footprint, twist)));
    // Stryker disable next-line ArithmeticOperator: a longer distance only costs time.
    const metres = stoppingDistance(speed, this.#braking, this.#plannedS) + 2 * this.#settings.margin;
    const near = [];
    const reachSquared = (this.#reach + metres) ** 2;
    for (const { surroundings, pose } of this.#readings.values()) {
      const then = relativeTo(this.#motion.pose, pose);
      const [cos, sin] = [Math.cos(then.yaw), Math.sin(then.yaw)];
      const { points } = surroundings;
      // Stryker disable next-line EqualityOperator: one step more reads no number, and so adds no point.
      for (let index = 0; index < points.length; index += 2) {
        const seenX = points[index] as number;
        const seenY = points[index + 1] as number;
        const x = then.x + seenX * cos - seenY * sin;
        const y = then.y + seenX * sin + seenY * cos;
        // Stryker disable next-line ConditionalExpression,EqualityOperator,ArithmeticOperator: leaving out far points only saves time.
        if (x ** 2 + y ** 2 <= reachSquared) near.push({ x, y, distance: distanceTo(this.#footprint, x, y) });
      }
    }
    return near;
  }

  /** A crawl where no sensor sees, and otherwise a speed from which the robot stops within what is seen. */
  #viewLimit(twist: Twist): Limit {
    const reach = this.#reach;
    const speed = linearSpeed(twist);
    const heading = { x: 0, y: 0, yaw: Math.atan2(twist.vy, twist.vx) };
    const front = fromFrame(heading, { x: reach, y: 0 });
    const seenM = Math.min(
      ...[reach, -reach].map((y) =>
        this.#seenBeyond(front, fromFrame(heading, { x: reach + LOOK_AHEAD_M, y })),
      ),
    );
    const most = Math.max(this.#settings.crawl, speedToStopWithin(seenM, this.#braking, this.#plannedS));
    // In a turn tighter than the robot's own size, its corners swing out all round.
    const swingsUnseen =
      speed < Math.abs(twist.wz) * (reach - this.#footprint.radius) &&
      this.#footprint.corners.some(
        (corner) => !this.#seenBeyond(corner, { x: 2 * corner.x, y: 2 * corner.y }),
      );
    return { assist: "unseen", scale: swingsUnseen ? this.crawlScale(twist) : scaleTo(most, speed) };
  }

  /** How far past `from` the best of the sensors that look toward a point can see. Zero if none does. */
  #seenBeyond(from: Point, toward: Point): number {
    let metres = 0;
    for (const { surroundings } of this.#readings.values()) {
      const { sensor, rangeM } = surroundings;
      if (seesToward(surroundings, toward))
        metres = Math.max(metres, rangeM - Math.hypot(from.x - sensor.x, from.y - sensor.y));
    }
    return metres;
  }
}
