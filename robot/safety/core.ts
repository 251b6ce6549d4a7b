import { type Cause, type CauseCode, cause } from "../../protocol/drive/causes.ts";
import { BEACON_MS } from "../../protocol/drive/protocol.ts";
import type { StreamSpec } from "../../protocol/drive/streams.ts";
import { clamp, isFiniteTwist, isNeutral, type Twist, ZERO } from "../../protocol/drive/twist.ts";
import { Assists, type Source } from "./assists/assists.ts";
import { Autonomy } from "./autonomy.ts";
import { Base, type BaseCondition } from "./base.ts";
import type {
  Caller,
  Command,
  Effect,
  Emit,
  Event,
  Grip,
  Move,
  Publish,
  SafetyState,
  Stop,
  Takeover,
} from "./events.ts";
import { Latch } from "./latch.ts";
import { Lease } from "./lease.ts";
import { LimitedStreams } from "./limited-streams.ts";
import { LocalGamepad } from "./local-gamepad.ts";
import { Outputs } from "./outputs.ts";
import type { DriveSettings } from "./settings.ts";
import { MoveRules, nextDueMs, TimedMove } from "./timed-move.ts";

export interface CoreOptions {
  settings: DriveSettings;
  /** The names of the further command streams. */
  streams: readonly string[];
  /** Those of them that have axes and limits. */
  streamSpecs?: readonly StreamSpec[];
  /** What `grips` was when the last run ended. */
  grips?: readonly Grip[];
  /** Above every generation of an earlier run. */
  generation: bigint;
  latchedBy: string | undefined;
  /** A takeover that was not handed back when the last run ended. */
  takeover?: Takeover;
}

/** The one gate that all motion passes. Events and the time go in, and what to do comes out. */
export class SafetyCore {
  readonly #effects: Effect[] = [];
  readonly #emit: Emit = (effect) => void this.#effects.push(effect);
  readonly #outputs = new Outputs(this.#emit);
  readonly #settings: DriveSettings;
  readonly #streams: readonly string[];
  readonly #limited: LimitedStreams;
  readonly #lease: Lease;
  readonly #latch: Latch;
  readonly #gamepad: LocalGamepad;
  readonly #moveRules: MoveRules;
  readonly #autonomy: Autonomy;
  readonly #assists: Assists;
  readonly #base = new Base();
  #move: TimedMove | undefined;
  #lastStop: Cause | undefined;
  #epoch = 0;
  #nowMs = 0;

  constructor({
    settings,
    streams,
    streamSpecs = [],
    grips = [],
    generation,
    latchedBy,
    takeover,
  }: CoreOptions) {
    this.#settings = settings;
    this.#streams = streams;
    this.#limited = new LimitedStreams(streamSpecs, grips, settings.watchdogMs, this.#emit);
    this.#latch = new Latch(latchedBy, this.#emit);
    this.#gamepad = new LocalGamepad(settings.watchdogMs);
    this.#moveRules = new MoveRules(settings);
    this.#autonomy = new Autonomy(settings.stopWithinMs, this.#emit);
    this.#assists = new Assists(settings, this.#emit);
    this.#lease = new Lease(generation, takeover, this.#emit, {
      granted: ({ name, session }) => this.#autonomy.takeOver(cause("taken", name), session),
      lost: (why) => (this.#move || this.#driverMovesAnything ? this.#halt(why) : this.#newEpoch(why)),
    });
  }

  get state(): SafetyState {
    const driver = this.#lease.holder?.caller;
    const local = this.#gamepad.holds;
    const latchedBy = this.#latch.by;
    return {
      driver,
      takeover: this.#lease.takeover,
      latchedBy,
      local,
      lastStop: this.#lastStop,
      epoch: this.#epoch,
      ...this.#autonomy.state,
    };
  }

  get grips(): Grip[] {
    return this.#limited.grips;
  }

  /** Whether time alone can change anything, so that `tick` events are needed. */
  get needsTicks(): boolean {
    return this.#lease.holder !== undefined || this.#gamepad.holds || this.#autonomy.needsTicks;
  }

  /** Time passes first, so that what was due is done before a late event is looked at. */
  step(event: Event, nowMs: number): Effect[] {
    this.#nowMs = nowMs;
    this.#advance();
    this.#handle(event);
    if (this.#move?.takeWrite(nowMs))
      this.#drive(this.#move.twist, { kind: "move", caller: this.#move.caller });
    if (this.#move && this.#assists.blocked) this.#halt(cause("obstacle"));
    this.#autonomy.settle(this.#outputs.moving);
    this.#sendBeacon();
    return this.#effects.splice(0);
  }

  /** Whether the holder's commands move anything now. */
  get #driverMovesAnything(): boolean {
    return this.#outputs.streaming || this.#limited.running || this.#driverMovesBase;
  }

  /** Whether the holder's commands move the base now, or would but for an assist. */
  get #driverMovesBase(): boolean {
    return this.#assists.asked && !this.#move && !this.#gamepad.holds;
  }

  get #latched(): Cause | undefined {
    return this.#latch.by === undefined ? undefined : cause("emergency_stop", this.#latch.by);
  }

  get #localControl(): Cause | undefined {
    return this.#gamepad.holds ? cause("local") : undefined;
  }

  /** What shuts every remote driver out. */
  get #block(): Cause | undefined {
    return this.#latched ?? this.#localControl ?? (this.#base.away ? cause("base_away") : undefined);
  }

  #advance(): void {
    const nowMs = this.#nowMs;
    const { watchdogMs } = this.#settings;
    this.#autonomy.advance(nowMs);
    this.#assists.advance(this.#outputs.twist, nowMs);
    const gamepad = this.#gamepad.advance(nowMs);
    if (gamepad === "silent" && this.#assists.asked) this.#halt(cause("local_watchdog"));
    if (gamepad === "released") this.#newEpoch(undefined);
    this.#lease.advance(nowMs);
    const over = this.#move?.end(nowMs);
    if (over) this.#halt(over);
    this.#outputs.endSilentStreams(nowMs - watchdogMs);
    this.#haltFor(this.#limited.advance(nowMs));
    if (this.#limited.takeOutage(nowMs)) {
      this.#lastStop = cause("watchdog");
      this.#newEpoch(this.#lastStop);
    }
    const steering = this.#lease.holder?.steering;
    // Stryker disable next-line ConditionalExpression: with no steering nothing rolls or streams, so it only narrows the type.
    if (!steering) return;
    if (this.#driverMovesBase && nowMs - steering.validMs >= watchdogMs) {
      this.#halt(cause("watchdog"));
      steering.gate.closeAfterGap(steering.validMs);
    } else if (this.#driverMovesAnything && steering.isPictureOld(nowMs)) this.#halt(cause("video"));
  }

  #handle(event: Event): void {
    const nowMs = this.#nowMs;
    const lease = this.#lease;
    switch (event.kind) {
      case "acquire":
        if (!(event.blind && this.#settings.needsPicture)) return lease.acquire(event, nowMs);
        return this.#emit({ kind: "refused", to: event.caller, cause: cause("needs_picture") });
      case "heartbeat":
        if (this.#move?.caller.id === event.id) this.#move.heardMs = nowMs;
        return lease.heartbeat(event.id, Math.min(event.echoMs ?? nowMs, nowMs));
      case "answer":
        return lease.answer(event.id, event.give, nowMs);
      case "hand_back":
        return lease.handBack(event.id, nowMs);
      case "gone":
        if (this.#move?.caller.id === event.id) this.#halt(event.cause);
        return lease.gone(event.id, event.cause, nowMs);
      case "command":
        return this.#command(event.from, event.command);
      case "move":
        return this.#startMove(event);
      case "publish":
        return this.#publish(event);
      case "base":
        return this.#baseChanged(event.condition);
      case "joints":
      case "stream_away":
        return this.#haltFor(this.#limited.handle(event, nowMs));
      case "local":
        return this.#local(event.twist);
      case "surroundings":
        this.#assists.see(event.sensor, event.surroundings, event.takenMs);
        return this.#brakeForObstacles();
      case "tick":
        return this.#brakeForObstacles();
      case "odometry":
        this.#assists.measure(event.twist);
        return this.#autonomy.handle(event);
      case "stop":
        return this.#stop(event);
      case "reset":
        if (this.#latch.reset(event.echoMs)) this.#newEpoch(undefined);
        return;
      case "shutdown":
        this.#outputs.write(ZERO, "shutdown");
        this.#autonomy.cancelGoals("shutdown");
        return lease.close(cause("shutdown"), nowMs);
      default:
        return this.#autonomy.handle(event);
    }
  }

  #command(from: string, command: Command): void {
    const holder = this.#lease.holder;
    if (!holder?.steering || command.generation !== holder.generation) return;
    if (from !== holder.caller.id && from !== holder.caller.sfu) return;
    const { maxAgeMs, maxVideoAgeMs, boost } = this.#settings;
    const circumstances = {
      epoch: this.#epoch,
      blocked: !!this.#block,
      maxAgeMs,
      maxVideoAgeMs,
      // A speed limit cannot bound what a further stream moves.
      streams: holder.caller.maxSpeed === undefined ? this.#streams : [],
    };
    const { gate } = holder.steering;
    const wasClosed = gate.isClosed(this.#nowMs);
    const refused = holder.steering.judge(command, circumstances, this.#nowMs);
    // A program waits for this beacon before it drives.
    if (wasClosed && !gate.isClosed(this.#nowMs)) holder.beaconDueMs = this.#nowMs;
    const { action, sequence } = command;
    const moves = "twist" in action ? !isNeutral(action.twist) : action.values.length > 0;
    if (!refused) this.#limited.heard(moves, this.#nowMs);
    if (refused === "video" && this.#driverMovesAnything) this.#halt(cause("video"));
    if ("twist" in action) {
      // The neutral commands that a driver repeats at rest leave its own Move alone.
      if (!refused && !(this.#move && isNeutral(action.twist))) {
        this.#endMove(cause("move_replaced"));
        const source = {
          kind: "driver",
          caller: holder.caller,
          command,
          blind: holder.steering.blind,
        } as const;
        this.#drive(clamp(action.twist, this.#settings, boost), source);
      }
      this.#emit({ kind: "judged", from: holder.caller, sequence, twist: action.twist, refused });
    } else if (!refused) {
      const { stream, values } = action;
      if (this.#limited.has(stream)) this.#haltFor(this.#limited.command(stream, values, this.#nowMs));
      else this.#outputs.stream(stream, values, this.#nowMs);
      this.#lease.moved(holder.caller.session, this.#nowMs);
    }
  }

  #startMove(move: Move): void {
    const { caller } = move;
    const refusal =
      this.#block ??
      this.#lease.heldAgainst(caller.session, true) ??
      this.#moveRules.refusal(move, this.#nowMs);
    if (refusal) return this.#emit({ kind: "refused", to: caller, cause: refusal });
    if (!this.#lease.holder) this.#lease.grant(caller, undefined, this.#nowMs, this.#nowMs);
    this.#endMove(cause("move_replaced"));
    this.#move = new TimedMove(move, this.#settings, this.#nowMs);
  }

  #endMove(why: Cause): void {
    if (this.#move) this.#emit({ kind: "ended", to: this.#move.caller, cause: why });
    this.#move = undefined;
  }

  #publish(publish: Publish): void {
    const { session, onRobot } = publish;
    const driven = onRobot ? undefined : (this.#localControl ?? this.#lease.heldAgainst(session));
    if (this.#autonomy.admit(publish, this.#latched ?? driven)) this.#lease.moved(session, this.#nowMs);
  }

  #baseChanged(condition: BaseCondition): void {
    const change = this.#base.report(condition, this.#nowMs);
    if (!change) return;
    const why = cause(change);
    this.#gamepad.stop();
    if (this.#assists.asked || this.#move || this.#driverMovesAnything) this.#halt(why);
    else if (this.#lease.holder) {
      // Viewers read the last stop as the reason for each new epoch.
      this.#lastStop = why;
      this.#newEpoch(why);
    }
  }

  #local(twist: Twist): void {
    if (!isFiniteTwist(twist)) return;
    if (isNeutral(twist)) {
      this.#gamepad.rest(this.#nowMs);
      if (this.#gamepad.holds) this.#driveLocally(ZERO);
      return;
    }
    if (!this.#gamepad.holds) {
      this.#halt(cause("local"));
      this.#autonomy.takeOver(cause("local"));
    }
    if (!this.#gamepad.deflect(this.#latch.by !== undefined || this.#base.away, this.#nowMs)) return;
    this.#driveLocally(clamp(twist, this.#settings, this.#settings.boost));
  }

  #driveLocally(twist: Twist): void {
    this.#outputs.write(this.#assists.lower(twist, { kind: "local" }), "local");
  }

  /** The driver keeps the lease and the epoch: their next command is lowered, not refused. */
  #brakeForObstacles(): void {
    if (this.#assists.mustBrake()) this.#brake("obstacle");
  }

  #stop(stop: Stop): void {
    const why = cause(stop.emergency ? "emergency_stop" : "stop", stop.by);
    this.#outputs.force(ZERO, why.code);
    this.#halt(why);
    this.#autonomy.stop(why);
    this.#gamepad.stop();
    this.#moveRules.noteStop(stop, this.#nowMs);
    if (stop.emergency) this.#latch.press(stop.by, this.#nowMs);
  }

  #drive(twist: Twist, source: Source & { caller: Caller }): void {
    if (!this.#outputs.moving && !isNeutral(twist)) this.#autonomy.cancelGoals("taken");
    const lowered = this.#assists.lower(twist, source);
    if (this.#assists.blocked) this.#brake("obstacle");
    else this.#outputs.write(lowered, "command");
    if (this.#assists.asked) this.#lease.moved(source.caller.session, this.#nowMs);
  }

  /** A zero that nobody asked for. Odometry must show that the base follows it. */
  #brake(why: CauseCode): void {
    if (this.#outputs.moving) this.#autonomy.expectRest();
    this.#outputs.write(ZERO, why);
  }

  #haltFor(why: Cause | undefined): void {
    if (why) this.#halt(why);
  }

  /** Stops whatever moves. A lease that a Move took for itself ends with it. */
  #halt(why: Cause): void {
    this.#brake(why.code);
    this.#assists.rest();
    this.#outputs.endSilentStreams(this.#nowMs);
    this.#limited.halt(why, this.#nowMs);
    this.#lastStop = why;
    this.#newEpoch(why);
    this.#endMove(why);
    if (!this.#lease.holder?.steering) this.#lease.end(why, this.#nowMs);
  }

  #newEpoch(why: Cause | undefined): void {
    this.#epoch++;
    const holder = this.#lease.holder;
    if (!holder?.steering) return;
    holder.steering.gate.close();
    holder.steering.cause = why;
    holder.beaconDueMs = this.#nowMs;
  }

  #sendBeacon(): void {
    const nowMs = this.#nowMs;
    const holder = this.#lease.holder;
    if (!holder?.steering || nowMs < holder.beaconDueMs) return;
    const { arrival, gate, cause: why } = holder.steering;
    holder.beaconDueMs = nextDueMs(holder.beaconDueMs, BEACON_MS, nowMs);
    const beacon = {
      generation: holder.generation,
      epoch: this.#epoch,
      clockMs: nowMs,
      lastSequence: arrival.sequence,
      heldMs: nowMs - arrival.atMs,
      cause: this.#block ?? why ?? this.#limited.refusal(nowMs),
      needsNeutral: gate.isClosed(nowMs),
      output: this.#outputs.twist,
      streams: this.#limited.status(nowMs),
      ...this.#assists.report,
    };
    this.#emit({ kind: "beacon", to: holder.caller, beacon });
  }
}
