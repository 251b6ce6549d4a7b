import { stoppingDistance } from "../../../protocol/drive/arc.ts";
import { ASSIST_WORDS } from "../../../protocol/drive/assists.ts";
import { footprintOf } from "../../../protocol/drive/footprint.ts";
import { isNeutral, type Twist, ZERO } from "../../../protocol/drive/twist.ts";
import type { Caller, Command, Emit } from "../events.ts";
import type { DriveSettings } from "../settings.ts";
import { DeadReckoning } from "./dead-reckoning.ts";
import { type AssistReport, type Limit, linearSpeed, lowest, scaled } from "./limit.ts";
import { ObstacleGuard } from "./obstacle-guard.ts";
import { accelerationLimit, DelayLimit, fixedLimits } from "./speed-limits.ts";
import type { Surroundings } from "./surroundings.ts";

/** Creeping is audited again after a pause of this length. */
const CREEP_PAUSE_MS = 5000;
/** A gamepad on the robot may repeat its twist this seldom, whatever `publishHz` is. */
const MAX_RAMP_S = 0.1;

/** Who asks for a twist. */
export type Source =
  | { kind: "local" }
  | { kind: "move"; caller: Caller }
  | { kind: "driver"; caller: Caller; command: Command; blind: boolean };

/** Lowers twists. Every result is the twist times a factor from 0 to 1, and a zero passes untouched. */
export class Assists {
  readonly #settings: DriveSettings;
  readonly #emit: Emit;
  readonly #motion: DeadReckoning;
  readonly #delay: DelayLimit;
  readonly #guard: ObstacleGuard | undefined;
  /** What is being asked for. Undefined at neutral and after a stop. */
  #request: { source: Source; limit: Limit | undefined; atMs: number } | undefined;
  #crept: { id: string; atMs: number } | undefined;
  #output = ZERO;
  #nowMs = 0;

  constructor(settings: DriveSettings, emit: Emit) {
    const { footprint, obstacles } = settings;
    this.#settings = settings;
    this.#emit = emit;
    this.#motion = new DeadReckoning(settings);
    this.#delay = new DelayLimit(settings);
    if (footprint && obstacles)
      this.#guard = new ObstacleGuard(footprintOf(footprint), obstacles, settings, this.#motion);
  }

  /** Someone asks for motion, even if an assist holds the output at zero. The stop rules apply to them all the same. */
  get asked(): boolean {
    return this.#request !== undefined;
  }

  /** The guard holds the output at zero for something in the way. */
  get blocked(): boolean {
    const limit = this.#request?.limit;
    return limit?.assist === "obstacle" && limit.scale === 0;
  }

  get report(): AssistReport {
    const { velocity, pose } = this.#motion;
    const { braking, reactionMs } = this.#settings;
    const limit = this.#request?.limit;
    return {
      limit: limit && { ...limit, message: ASSIST_WORDS[limit.assist] },
      stoppingM: stoppingDistance(linearSpeed(velocity), braking, reactionMs / 1000),
      velocity,
      pose,
    };
  }

  /** `output` is what the motors have had since the last call. */
  advance(output: Twist, nowMs: number): void {
    this.#output = output;
    this.#nowMs = nowMs;
    this.#motion.advance(output, nowMs);
  }

  measure(twist: Twist): void {
    this.#motion.measure(twist);
  }

  see(sensor: string, surroundings: Surroundings, takenMs: number): void {
    this.#guard?.see(sensor, surroundings, Math.min(takenMs, this.#nowMs));
  }

  /** Nobody asks for motion any more, and the output is zero. */
  rest(): void {
    this.#request = undefined;
    this.#output = ZERO;
  }

  /** Returns what to write for a twist that is within the robot's own limits. */
  lower(twist: Twist, source: Source): Twist {
    if (isNeutral(twist)) {
      this.rest();
      return twist;
    }
    const limit = lowest([
      ...this.#speedLimits(twist, source),
      this.#guardLimit(twist, source),
      accelerationLimit(twist, this.#output, this.#rampS, this.#settings),
    ]);
    this.#request = { source, limit, atMs: this.#nowMs };
    return limit ? scaled(twist, limit.scale) : twist;
  }

  /**
   * Whether the output must become zero before the next command. Nothing else is written between commands,
   * because each twist restarts the watchdogs of the supervisor and the base.
   */
  mustBrake(): boolean {
    const request = this.#request;
    // Stryker disable next-line LogicalOperator,BooleanLiteral: braking a base at rest writes nothing.
    if (!request || isNeutral(this.#output)) return false;
    const limit = this.#guardLimit(this.#output, request.source);
    if (limit?.scale !== 0) return false;
    request.limit = limit;
    return true;
  }

  /** The time over which this output may gain speed. The first gets one period, and a gap saves up no jump. */
  get #rampS(): number {
    const periodS = 1 / this.#settings.publishHz;
    if (!this.#request || isNeutral(this.#output)) return periodS;
    return Math.min((this.#nowMs - this.#request.atMs) / 1000, Math.max(periodS, MAX_RAMP_S));
  }

  /** Whoever holds the local gamepad sees the robot itself, so these are not for them. */
  #speedLimits(twist: Twist, source: Source): Limit[] {
    // Stryker disable next-line ArrayDeclaration: an item that is no limit lowers nothing.
    if (source.kind === "local") return [];
    const { maxSpeed } = source.caller;
    if (source.kind === "move") return fixedLimits(twist, { maxSpeed, boost: 1 }, this.#settings);
    const { boost } = this.#settings;
    if (source.blind) return fixedLimits(twist, { maxSpeed, boost }, this.#settings);
    const { camera, echoMs, frameCaptureMs = echoMs } = source.command;
    const limits = fixedLimits(twist, { maxSpeed, boost, camera }, this.#settings);
    // On arrival, the picture's age includes the command's way here. The echo bounds a picture that claims less.
    const delayMs = this.#nowMs - Math.min(frameCaptureMs, echoMs);
    return [...limits, this.#delay.limit(twist, delayMs, limits, this.#nowMs)];
  }

  #guardLimit(twist: Twist, source: Source): Limit | undefined {
    if (!this.#guard) return undefined;
    const limit = this.#guard.limit(twist, this.#nowMs);
    const crawl = this.#guard.crawlScale(twist);
    // The local gamepad has no creep key, and is how a stuck robot is freed. It is slowed, but never held.
    if (source.kind === "local") return limit && { ...limit, scale: Math.max(limit.scale, crawl) };
    if (source.kind === "move" || !source.command.creep) return limit;
    if (limit && limit.scale < crawl) this.#noteCreep(source.caller);
    return { assist: "creep", scale: crawl, obstacle: limit?.obstacle };
  }

  #noteCreep(by: Caller): void {
    const last = this.#crept;
    if (last?.id !== by.id || this.#nowMs - last.atMs >= CREEP_PAUSE_MS) this.#emit({ kind: "crept", by });
    this.#crept = { id: by.id, atMs: this.#nowMs };
  }
}
