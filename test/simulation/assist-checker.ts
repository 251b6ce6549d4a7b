/** The rules for the assists, sharing no code with the safety core. A restart makes a new one. */
import { ok } from "node:assert";

export const RADIUS_M = 0.2;
export const ASSIST_SETTINGS = { rearCamera: "rear", maxAcceleration: 4, footprint: RADIUS_M, obstacles: {} };
const [BOOST, MAX_LINEAR, MAX_ANGULAR, MAX_REVERSE, CRAWL, BRAKING] = [2, 0.8, 1, 0.4, 0.1, 1];
const [FULL_SPEED_DELAY_MS, TIMEOUT_MS, RESUME_MS] = [250, 500, 1000];
const ROUNDING = 1e-9;

const parts = ({ vx, vy, wz }) => [vx, vy, wz];
const isZero = (twist) => parts(twist).every((part) => part === 0);
const speedOf = ({ vx, vy }) => Math.hypot(vx, vy);
const atMost = (value, limit, message) => ok(value <= limit + ROUNDING, message);

/** Whether the output is what was asked, within the robot's limits, times one factor from 0 to 1. */
export function isLowered(output, asked, boost) {
  const limits = [MAX_LINEAR, MAX_LINEAR, MAX_ANGULAR].map((limit) => limit * boost);
  const whole = parts(asked).map((part, axis) => Math.sign(part) * Math.min(Math.abs(part), limits[axis]));
  const factor = Math.hypot(...parts(output)) / Math.hypot(...whole);
  return (
    factor <= 1 + ROUNDING &&
    parts(output).every((part, axis) => Math.abs(part - factor * whole[axis]) < ROUNDING)
  );
}

export class AssistChecker {
  #output = { vx: 0, vy: 0, wz: 0 };
  #outputMs = -Infinity;
  /** The lidar's newest reading: a wall all round, `gapM` from the robot. */
  #reading = { takenMs: -Infinity };
  /** When the holder last asked for motion and was held at zero. */
  #heldMs;
  #creepAudited = new Set();

  /** Before a step's outputs are looked at. */
  begin({ event, truth }, effects) {
    if (event.kind === "surroundings") this.#reading = { takenMs: event.takenMs, gapM: truth.gapM };
    for (const { kind, by } of effects) if (kind === "crept") this.#creepAudited.add(by.id);
  }

  zero() {
    this.#output = { vx: 0, vy: 0, wz: 0 };
  }

  /** `caller` is absent for the pad, and `command` for the pad and for a Move. */
  motion(twist, { caller, command, blind }, now) {
    const speed = speedOf(twist);
    const sinceS = isZero(this.#output) ? 1 / 30 : (now - this.#outputMs) / 1000;
    const gain = ASSIST_SETTINGS.maxAcceleration * sinceS;
    atMost(speed, speedOf(this.#output) + gain, "the base was told to speed up too fast");
    [this.#output, this.#outputMs] = [twist, now];

    const { takenMs, gapM } = this.#reading;
    if (now - takenMs > TIMEOUT_MS) atMost(speed, CRAWL, "more than a crawl with a silent sensor");
    else if (now - takenMs <= 50 && speed > CRAWL + ROUNDING)
      // In 50 ms the robot has moved 12 cm at most.
      atMost(speed * 0.1 + speed ** 2 / (2 * BRAKING), gapM + 0.12, "too fast to stop short of the wall");
    if (!caller) return;

    const reverse = MAX_REVERSE * (command ? BOOST : 1);
    atMost(speed, caller.maxSpeed ?? Infinity, "faster than the key allows");
    atMost(-twist.vx, reverse, "too fast in reverse");
    // The session's own Move has taken the base over, as it would from a driver who was moving.
    if (!command) this.#heldMs = undefined;
    if (!command) return;
    ok(!(now - this.#heldMs >= RESUME_MS), "a held driver resumed after an outage with no neutral between");
    if (command.creep) atMost(speed, CRAWL, "creeping faster than a crawl");
    if (command.creep && speed > 0 && gapM < 0.1 && now - takenMs <= 10)
      ok(this.#creepAudited.has(caller.id), "creeping was not audited");
    if (blind) return;
    ok(twist.vx >= 0 || command.camera === "rear", "reversing by another picture than the rear camera's");
    const blindS = (now - command.frameCaptureMs) / FULL_SPEED_DELAY_MS;
    atMost(Math.max(twist.vx, Math.abs(twist.vy)) * blindS, MAX_LINEAR * BOOST, "too far driven blind");
    atMost(-twist.vx * blindS, reverse, "too far driven blind");
    atMost(Math.abs(twist.wz) * blindS, MAX_ANGULAR * BOOST, "too far driven blind");
  }

  /** After a step. `steered` says that neither a Move nor the pad has the base. */
  end({ now, event }, effects, steered, padMoves) {
    if (event.kind === "local" && isZero(event.twist)) ok(!padMoves, "the pad's zero was delayed");
    for (const { kind, twist, refused } of effects) {
      if (kind === "granted") this.#heldMs = undefined;
      if (kind !== "judged" || refused) continue;
      if (isZero(twist) && steered) ok(isZero(this.#output), "a driver's zero was delayed");
      this.#heldMs = !isZero(twist) && isZero(this.#output) ? now : undefined;
    }
  }
}
