import type { Cause, CauseCode } from "../../protocol/drive/causes.ts";
import type { AutonomyEvent, AutonomyState, Emit, Publish } from "./events.ts";
import { Goals } from "./goals.ts";
import { Odometry } from "./odometry.ts";
import { Publishers } from "./publishers.ts";

/** The motion that does not pass through the core's outputs: who may start it, whose it is, and whether it ends. */
export class Autonomy {
  readonly #publishers = new Publishers();
  readonly #goals = new Goals();
  readonly #odometry: Odometry;
  readonly #emit: Emit;
  /** Undefined on a robot that does not report its navigation. */
  #navigating: boolean | undefined;
  #nowMs = 0;

  constructor(stopWithinMs: number, emit: Emit) {
    this.#odometry = new Odometry(stopWithinMs);
    this.#emit = emit;
  }

  get state(): AutonomyState {
    return {
      goal: this.#goals.shown(this.#active, this.#nowMs),
      goalOwners: this.#goals.owners,
      movingByItself: this.#odometry.isMovingByItself(this.#nowMs),
      alarm: this.#odometry.alarm(this.#nowMs),
    };
  }

  get needsTicks(): boolean {
    const goalMayLapse = this.#hasGoal && this.#active !== undefined;
    return goalMayLapse || this.#odometry.needsTicks(this.#nowMs);
  }

  get #hasGoal(): boolean {
    return this.#goals.owners.length > 0;
  }

  get #active(): boolean | undefined {
    return this.#navigating || (this.#odometry.isMoving(this.#nowMs) ?? this.#navigating);
  }

  /** Time passes before a step's event. */
  advance(nowMs: number): void {
    this.#nowMs = nowMs;
    this.#publishers.advance(nowMs);
    this.#odometry.advance(nowMs);
    this.#goals.advance(this.#active, nowMs);
  }

  /** After a step's event. `driven` says whether the outputs move the base. */
  settle(driven: boolean): void {
    if (driven) this.#odometry.expectMotion();
    if (driven || this.#hasGoal) this.#odometry.explain(this.#nowMs);
  }

  /** Returns whether the publish may go ahead. `block` is what shuts its session out now. */
  admit({ session }: Publish, block: Cause | undefined): boolean {
    const refusal = this.#publishers.judge(session, block, this.#nowMs);
    if (refusal) this.#emit({ kind: "publish_refused", cause: refusal });
    return !refusal;
  }

  handle(event: AutonomyEvent): void {
    switch (event.kind) {
      case "goal":
        this.#odometry.expectMotion();
        return this.#goals.add(event.goal, this.#nowMs);
      case "goal_answered":
        return this.#goals.answer(event.id, event.taken);
      case "goal_ended":
        return this.#goals.end(event.id);
      case "owner_ended":
        if (this.#goals.owners.includes(event.session)) this.#cancel("session_ended");
        return;
      case "goal_orphaned":
        return this.#cancel("bridge_ended");
      case "navigating":
        this.#navigating = event.active;
        return;
      case "odometry":
        return this.#odometry.read(event.twist, this.#nowMs);
    }
  }

  /** Stop or the emergency stop. The robot may have goals that Reins knows nothing of, so it always cancels. */
  stop(why: Cause): void {
    this.#publishers.interrupt(why);
    this.#cancel(why.code);
  }

  /** A session or, if none is given, the local gamepad has taken control. */
  takeOver(why: Cause, session?: string): void {
    this.#publishers.interrupt(why, session);
    this.cancelGoals("taken");
  }

  /** The robot's own navigation is left alone unless someone set it off through Reins. */
  cancelGoals(why: CauseCode): void {
    if (this.#hasGoal) this.#cancel(why);
  }

  /** The base was moving, and has been sent a zero that its driver did not ask for. */
  expectRest(): void {
    this.#odometry.expectRest(this.#nowMs);
  }

  #cancel(cause: CauseCode): void {
    this.#goals.clear();
    this.expectRest();
    this.#emit({ kind: "cancel", cause });
  }
}
