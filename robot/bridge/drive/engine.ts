import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Twist } from "../../../protocol/drive/twist.ts";
import { SafetyCore } from "../../safety/core.ts";
import type { Effect, Event, SafetyState } from "../../safety/events.ts";
import type { BridgeContext } from "../context.ts";
import { type Action, actionOf } from "./actions.ts";
import { GripFile } from "./grip-file.ts";
import { MotorWriter } from "./motors.ts";
import type { Driving, StreamOptions, TeleopOptions } from "./options.ts";
import { beginRun, LatchFile } from "./stored.ts";
import { StreamWriter } from "./streams.ts";
import { TakeoverFile } from "./takeover-file.ts";
import { stateOf } from "./wire.ts";

/** How late the watchdog can be on an idle event loop. Nothing ticks while time alone changes nothing. */
const TICK_MS = 10;

export interface TeleopEvents {
  command: [{ driver: string; sequence: number; twist: Twist; refused?: string }];
  output: [{ twist: Twist; cause: string }];
  /** Someone pressed Stop or the emergency stop. */
  stop: [];
  /** The robot's goals are to be cancelled: on those stops, and when a goal is overruled or loses its owner. */
  cancel: [{ cause: string }];
  /** A further stream's command. Without values, the stream has gone quiet. */
  stream: [{ driver: string | undefined; name: string; values?: number[] }];
  /** A value that is handed to a channel marked `moves`. */
  publish: [{ sender: string; channel: string; json: string }];
  /** A request that is written to an API method marked `moves`. */
  call: [{ sender: string; method: string; json: string }];
  lease: [{ driver: string | undefined; cause: string }];
  /** What the base or a stream was given, and by whom. It comes after every output of its step has been written. */
  action: [Action];
  /** What the robot's own code measured. */
  joints: [Readonly<Record<string, number>>];
  odometry: [Twist];
}

/** Runs the safety core on the robot's clock, and carries out what it decides. */
export class Engine {
  readonly events = new EventEmitter<TeleopEvents>().setMaxListeners(0);
  /** Where the effects for each open call go, by the call's id. */
  readonly calls = new Map<string, (effect: Effect) => void>();
  readonly driving: Driving;
  readonly #context: BridgeContext;
  readonly #options: TeleopOptions;
  readonly #core: SafetyCore;
  readonly #latchFile: LatchFile;
  readonly #gripFile: GripFile;
  readonly #takeoverFile: TakeoverFile;
  readonly #writer: MotorWriter | undefined;
  readonly #streamWriters = new Map<string, StreamWriter>();
  readonly #warnings: Record<string, string> = { base: "", writer: "", latch: "", recorder: "" };
  /** A callback may call back in, so effects wait their turn. */
  readonly #pending: Effect[] = [];
  readonly #unreported: Action[] = [];
  #shown: { state: SafetyState; warning: string } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #closing: Promise<void> | undefined;
  #closed = false;
  #baseAway = false;

  constructor(context: BridgeContext, options: TeleopOptions, driving: Driving) {
    const { folder, log, signal } = context;
    const { motors, settings, streams, streamSpecs } = driving;
    this.driving = driving;
    this.#context = context;
    this.#options = options;
    this.#writer = motors && new MotorWriter(motors, log, (warning) => this.warn("writer", warning));
    for (const { name } of streamSpecs) {
      const warn = (warning: string): void => this.warn(`writer of ${name}`, warning);
      this.#streamWriters.set(name, new StreamWriter(name, streams[name] as StreamOptions, log, warn));
    }
    this.#latchFile = new LatchFile({ folder, log, signal, warn: (warning) => this.warn("latch", warning) });
    this.#gripFile = new GripFile(context);
    this.#takeoverFile = new TakeoverFile(context);
    const stored = {
      generation: beginRun(folder, log),
      latchedBy: this.#latchFile.by,
      grips: this.#gripFile.loaded,
      takeover: this.#takeoverFile.loaded,
    };
    this.#core = new SafetyCore({ settings, streams: Object.keys(streams), streamSpecs, ...stored });
    this.#show();
  }

  get state(): SafetyState {
    return this.#core.state;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Returns what the core decided. */
  step(event: Event): Effect[] {
    // Links outlast the shutdown by a moment, and a stop that they confirm must have happened.
    if (this.#closed && event.kind !== "stop") return [];
    this.#closed ||= event.kind === "shutdown";
    const draining = this.#pending.length > 0;
    const effects = this.#core.step(event, this.#context.now());
    this.#pending.push(...effects);
    this.#noteActions(event, effects);
    if (draining) return effects;
    for (; this.#pending[0]; this.#pending.shift())
      this.#safely(() => this.#apply(this.#pending[0] as Effect));
    this.#show();
    for (const action of this.#unreported.splice(0)) this.#safely(() => this.events.emit("action", action));
    if (event.kind === "joints") this.#safely(() => this.events.emit("joints", event.positions));
    if (event.kind === "odometry") this.#safely(() => this.events.emit("odometry", event.twist));
    return effects;
  }

  #noteActions(event: Event, effects: Effect[]): void {
    if (effects.length === 0) return;
    const { driver } = this.state;
    for (const effect of effects) {
      const action = actionOf(effect, event, driver, (name) => this.#streamWriters.has(name));
      if (action && (action.stream !== undefined || this.#writer)) this.#unreported.push(action);
    }
  }

  report<Name extends "publish" | "call">(name: Name, ...facts: TeleopEvents[Name]): void {
    this.#safely(() => this.events.emit<"publish" | "call">(name, ...facts));
  }

  stop(by: string, principal: string, emergency: boolean): void {
    this.step({ kind: "stop", by, principal, emergency });
    this.#context.audit("stop", { name: by, action: emergency ? "emergency_stop" : "stop" });
  }

  /** Throws if the latch stays. */
  reset(by: string, echoMs: number): void {
    if (this.state.latchedBy === undefined) return;
    if (this.#latchFile.failure) throw new Error(this.#latchFile.failure);
    this.step({ kind: "reset", echoMs });
    if (this.state.latchedBy !== undefined)
      throw new Error("the emergency stop was pressed again after this reset was sent");
    this.#context.audit("stop", { name: by, action: "reset" });
  }

  /** Resolves once the latch is on disk or the state's warning says that it is not. It waits 250 ms at most. */
  latchSaved(): Promise<void> {
    return this.#latchFile.flush();
  }

  warn(
    about: "base" | "writer" | "latch" | "recorder" | `${"writer" | "controller"} of ${string}`,
    warning: string,
  ): void {
    this.#warnings[about] = warning;
    this.#reportBase();
  }

  setBaseAway(away: boolean): void {
    this.#baseAway = away;
    this.#reportBase();
  }

  #reportBase(): void {
    const failing = this.#warnings.base || this.#warnings.writer;
    this.step({ kind: "base", condition: this.#baseAway ? "away" : failing ? "failing" : "ready" });
    // After the shutdown no step runs, but a warning is still shown.
    if (this.#closed) this.#show();
  }

  close(): Promise<void> {
    this.step({ kind: "shutdown" });
    const writers = [this.#writer, ...this.#streamWriters.values()];
    this.#closing ??= Promise.all([
      ...writers.map((each) => each?.close()),
      this.latchSaved(),
      this.#gripFile.close(),
      this.#takeoverFile.close(),
    ]).then(() => {});
    return this.#closing;
  }

  #apply(effect: Effect): void {
    if ("to" in effect) this.calls.get(effect.to.id)?.(effect);
    switch (effect.kind) {
      case "output": {
        const { twist, cause } = effect;
        this.#writer?.write(twist, cause);
        return void (this.#writer && this.events.emit("output", { twist, cause }));
      }
      case "stream_output":
        this.#streamWriters.get(effect.name)?.write(effect.values, effect.cause);
        return this.#gripFile.save(this.#core.grips, effect.cause !== "command");
      case "stream": {
        const { name, values } = effect;
        const stream = this.driving.streams[name];
        if (typeof stream === "function") this.#safely(() => stream(values));
        return void this.events.emit("stream", { driver: this.state.driver?.name, name, values });
      }
      case "cancel":
        this.#safely(() => this.#options.cancel?.());
        this.#safely(() => this.events.emit("cancel", { cause: effect.cause }));
        if (effect.cause === "stop" || effect.cause === "emergency_stop") this.events.emit("stop");
        return;
      case "latch":
        return this.#latchFile.save(effect.by);
      case "takeover":
        return this.#takeoverFile.save(effect.takeover);
      case "asked":
      case "no_longer_asked":
        this.calls.get(effect.holder.id)?.(effect);
        return this.calls.get(effect.asker.id)?.(effect);
      case "granted":
        this.#context.audit("lease", { name: effect.to.name, session: effect.to.session, action: "granted" });
        return void this.events.emit("lease", { driver: effect.to.name, cause: "granted" });
      case "freed": {
        const { from, cause } = effect;
        this.#context.audit("lease", { name: from.name, session: from.session, action: cause.code });
        return void this.events.emit("lease", { driver: undefined, cause: cause.code });
      }
      case "crept":
        return this.#context.audit("creep", { name: effect.by.name, session: effect.by.session });
      case "judged": {
        const { from, sequence, twist, refused } = effect;
        return void this.events.emit("command", { driver: from.name, sequence, twist, refused });
      }
    }
  }

  #show(): void {
    const { state } = this.#core;
    const busy = !this.#closed && this.#core.needsTicks;
    if (busy) this.#timer ??= setInterval(() => this.step({ kind: "tick" }), TICK_MS);
    else {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    const before = this.#shown;
    const now = { state, warning: Object.values(this.#warnings).filter(Boolean).join(" ") };
    if (isDeepStrictEqual(before, now)) return;
    this.#shown = now;
    this.#safely(() => this.#context.driveState.set(stateOf(state, now.warning)));
    const latched = this.state.latchedBy !== undefined;
    if (before && latched === (before.state.latchedBy !== undefined)) return;
    this.#safely(() => this.#options.lock?.(latched));
    if (before || latched) this.#context.log.info(`the emergency stop is ${latched ? "latched" : "clear"}`);
  }

  /** A fault in the robot's own code must not keep the rest of a stop from happening. */
  #safely(action: () => unknown): void {
    const report = (err: unknown): void => this.#context.log.error({ err }, "a drive callback failed");
    try {
      const result = action();
      if (result instanceof Promise) result.catch(report);
    } catch (error) {
      report(error);
    }
  }
}
