import { type Cause, cause } from "../../protocol/drive/causes.ts";
import { RESUME_MS } from "../../protocol/drive/protocol.ts";
import { isVelocity, jointsOf, moveSameJoints, type StreamSpec } from "../../protocol/drive/streams.ts";
import type { Emit, Grip, StreamEvent, StreamStatus } from "./events.ts";
import { JointReadings } from "./joint-readings.ts";
import { type Limiter, limiterFor } from "./stream-limiters.ts";

/** How long beacons tell of a refusal. The driver's next neutral twist would clear it before it could be read. */
const REFUSAL_SHOWN_MS = 3000;

interface Stream {
  spec: StreamSpec;
  limiter: Limiter;
  /** Undefined at rest. */
  run?: { output: number[]; heardMs: number };
  /** Nothing reaches its controller. */
  away?: boolean;
}

/** The streams that have axes and limits. Where a method returns a cause, the core stops the robot for it. */
export class LimitedStreams {
  readonly #streams: Stream[];
  readonly #joints: JointReadings;
  readonly #watchdogMs: number;
  readonly #emit: Emit;
  /** When a stream that then timed out was last commanded. Any valid command clears it. */
  #silentSinceMs = Number.POSITIVE_INFINITY;
  #lastCommandMs = 0;
  #refusal: { cause: Cause; untilMs: number } | undefined;

  constructor(specs: readonly StreamSpec[], grips: readonly Grip[], watchdogMs: number, emit: Emit) {
    this.#joints = new JointReadings(specs.flatMap(jointsOf));
    this.#streams = specs.map((spec) => ({ spec, limiter: limiterFor(spec, this.#joints, grips) }));
    this.#watchdogMs = watchdogMs;
    this.#emit = emit;
  }

  get running(): boolean {
    return this.#streams.some(({ run }) => run);
  }

  get grips(): Grip[] {
    return this.#streams.flatMap(({ limiter }) => limiter.grips());
  }

  has(name: string): boolean {
    return this.#find(name) !== undefined;
  }

  /** Call it for each valid command of the driver's, of any stream or the twist. One that `moves` outdates a refusal. */
  heard(moves: boolean, nowMs: number): void {
    if (moves) this.#refusal = undefined;
    this.#lastCommandMs = nowMs;
    this.#silentSinceMs = Number.POSITIVE_INFINITY;
  }

  command(name: string, asked: readonly number[], nowMs: number): Cause | undefined {
    const stream = this.#find(name) as Stream;
    if (asked.length === 0) return void this.#stop(stream, "released", nowMs);
    const refusal = this.#mismatch(stream, asked) ?? this.#fault(stream, nowMs);
    if (refusal) return this.#refuse(refusal, nowMs);
    const output = stream.limiter[stream.run ? "next" : "start"](asked, nowMs);
    stream.run = { output, heardMs: nowMs };
    this.#emit({ kind: "stream_output", name, values: output, cause: "command" });
    this.#emit({ kind: "stream", name, values: output });
    return undefined;
  }

  handle(event: StreamEvent, nowMs: number): Cause | undefined {
    if (event.kind === "joints") return void this.#joints.report(event.positions, nowMs);
    const stream = this.#find(event.name);
    if (stream) stream.away = event.away;
    return this.advance(nowMs);
  }

  advance(nowMs: number): Cause | undefined {
    for (const stream of this.#streams) {
      if (!stream.run) continue;
      const fault = this.#fault(stream, nowMs);
      if (fault) return this.#refuse(fault, nowMs);
      if (nowMs - stream.run.heardMs < this.#watchdogMs) continue;
      this.#stop(stream, "watchdog", nowMs);
      this.#silentSinceMs = this.#lastCommandMs;
    }
    return undefined;
  }

  /** True once when a stream has timed out and nothing has come since for too long to resume by itself. */
  takeOutage(nowMs: number): boolean {
    if (nowMs - this.#silentSinceMs < RESUME_MS) return false;
    this.#silentSinceMs = Number.POSITIVE_INFINITY;
    return true;
  }

  halt(why: Cause, nowMs: number): void {
    this.#silentSinceMs = Number.POSITIVE_INFINITY;
    for (const stream of this.#streams) this.#stop(stream, why.code, nowMs);
  }

  /** The last refusal, for as long as it is recent. */
  refusal(nowMs: number): Cause | undefined {
    return this.#refusal && nowMs < this.#refusal.untilMs ? this.#refusal.cause : undefined;
  }

  status(nowMs: number): StreamStatus[] {
    return this.#streams.map(({ spec: { kind, axes }, limiter, run }) => {
      const known = kind !== "twist" && !this.#joints.missing(axes, nowMs);
      return {
        output: run?.output ?? (known || isVelocity(kind) ? limiter.origin() : []),
        measured: known ? axes.map((axis) => this.#joints.of(axis).position) : [],
      };
    });
  }

  #find(name: string): Stream | undefined {
    return this.#streams.find(({ spec }) => spec.name === name);
  }

  #stop(stream: Stream, why: string, nowMs: number): void {
    if (!stream.run) return;
    const { name } = stream.spec;
    stream.run = undefined;
    this.#emit({ kind: "stream_output", name, values: stream.limiter.stop(nowMs), cause: why });
    this.#emit({ kind: "stream", name });
  }

  #refuse(why: Cause, nowMs: number): Cause {
    this.#refusal = { cause: why, untilMs: nowMs + REFUSAL_SHOWN_MS };
    return why;
  }

  /** What is wrong with this command. */
  #mismatch({ spec }: Stream, asked: readonly number[]): Cause | undefined {
    if (asked.length !== spec.axes.length) return cause("stream_length", spec.name);
    const rival = this.#streams.find(
      ({ spec: other, run }) => run && other !== spec && moveSameJoints(spec, other),
    );
    return rival && cause("stream_conflict", `"${spec.name}" and "${rival.spec.name}"`);
  }

  /** What keeps this stream from running, whatever is asked. */
  #fault({ spec, away }: Stream, nowMs: number): Cause | undefined {
    if (away) return cause("stream_away", spec.name);
    const missing = isVelocity(spec.kind) ? undefined : this.#joints.missing(spec.axes, nowMs);
    return missing && cause("no_joint_states", missing.name);
  }
}
