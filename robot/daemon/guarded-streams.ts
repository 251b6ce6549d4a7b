import type { StreamSpec } from "../../protocol/drive/streams.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { Log } from "../../util/log.ts";
import { type StreamPort, StreamWriter } from "../bridge/drive/streams.ts";
import type { StreamOutput } from "../safety/events.ts";
import { StreamGuard } from "../safety/stream-guard.ts";

export interface GuardedStreamsOptions {
  specs: readonly StreamSpec[];
  port(name: string): StreamPort;
  watchdogMs: number;
  log: Log;
  warn(name: string, warning: string): void;
}

/** Each stream's output behind its guard, in the supervising process. */
export class GuardedStreams {
  /** A guard had to stop a stream by itself, and the working process has not written since. */
  intervened = false;
  readonly #streams = new Map<string, { guard: StreamGuard; writer: StreamWriter }>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor({ specs, port, watchdogMs, log, warn }: GuardedStreamsOptions) {
    for (const spec of specs) {
      const { name } = spec;
      const writer = new StreamWriter(name, port(name), log, (warning) => warn(name, warning));
      this.#streams.set(name, { guard: new StreamGuard(spec, watchdogMs), writer });
    }
  }

  pass(output: StreamOutput, sentMs: number): void {
    if (this.#closed) return;
    this.intervened = false;
    this.#write(this.#streams.get(output.name)?.guard.pass(output, sentMs, monotonicMs()));
    this.#schedule();
  }

  /** Stops every stream that runs. */
  halt(cause: string): void {
    for (const { guard } of this.#streams.values()) this.#write(guard.halt(cause));
    this.intervened = false;
    this.#schedule();
  }

  /** Every stop has been written by the time this returns its promise. */
  async close(): Promise<void> {
    this.#closed = true;
    this.halt("shutdown");
    await Promise.all([...this.#streams.values()].map(({ writer }) => writer.close()));
  }

  #write(output: StreamOutput | undefined): void {
    if (output) this.#streams.get(output.name)?.writer.write(output.values, output.cause);
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    const deadlines = [...this.#streams.values()].flatMap(({ guard }) => guard.deadlineMs ?? []);
    if (deadlines.length > 0)
      this.#timer = setTimeout(this.#tick, Math.max(1, Math.min(...deadlines) - monotonicMs()));
  }

  readonly #tick = (): void => {
    for (const { guard } of this.#streams.values()) {
      const stop = guard.tick(monotonicMs());
      this.intervened ||= stop !== undefined;
      this.#write(stop);
    }
    this.#schedule();
  };
}
