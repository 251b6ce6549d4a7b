import { isVelocity, limit, type StreamSpec } from "../../protocol/drive/streams.ts";
import type { StreamOutput } from "./events.ts";
import { GUARD_GRACE_MS } from "./guard.ts";

/** What stops a stream when only its last output is known: zero velocity, or the same position again. */
export function restingValues({ kind }: StreamSpec, last: readonly number[]): number[] {
  return last.map((value) => (isVelocity(kind) ? 0 : value));
}

/** As `MotorGuard` is for the base, the watchdog of one stream's writer. Each method returns what to write, if anything. */
export class StreamGuard {
  readonly #spec: StreamSpec;
  readonly #watchdogMs: number;
  /** Undefined at rest. */
  #run: { values: number[]; deadlineMs: number } | undefined;

  constructor(spec: StreamSpec, watchdogMs: number) {
    this.#spec = spec;
    this.#watchdogMs = watchdogMs;
  }

  /** When to call `tick` next. */
  get deadlineMs(): number | undefined {
    return this.#run?.deadlineMs;
  }

  /** An output that the core decided on at `sentMs`. */
  pass(output: StreamOutput, sentMs: number, nowMs: number): StreamOutput | undefined {
    const { kind, axes } = this.#spec;
    const usable =
      output.values.length === axes.length &&
      output.values.every(Number.isFinite) &&
      nowMs - sentMs < this.#watchdogMs;
    if (output.cause !== "command") {
      const stop = this.halt(output.cause);
      // The core knows better where to hold a position, since it has the joints' readings.
      return stop && usable && !isVelocity(kind) ? output : stop;
    }
    if (!usable) return undefined;
    const values = axes.map(({ min, max }, index) => {
      const value = output.values[index] as number;
      // A position may start outside its range, and clamping it would be a jump.
      const last = isVelocity(kind) ? 0 : (this.#run?.values[index] ?? value);
      return limit(value, Math.min(min, last), Math.max(max, last));
    });
    this.#run = { values, deadlineMs: sentMs + this.#watchdogMs + GUARD_GRACE_MS };
    return { ...output, values };
  }

  tick(nowMs: number): StreamOutput | undefined {
    return nowMs >= (this.deadlineMs ?? Number.POSITIVE_INFINITY) ? this.halt("watchdog") : undefined;
  }

  halt(cause: string): StreamOutput | undefined {
    if (!this.#run) return undefined;
    const values = restingValues(this.#spec, this.#run.values);
    this.#run = undefined;
    return { name: this.#spec.name, values, cause };
  }
}
