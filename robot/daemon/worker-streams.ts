import type { StreamSpec } from "../../protocol/drive/streams.ts";
import { follow, Value } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { Log } from "../../util/log.ts";
import type { StreamOptions } from "../bridge/drive/options.ts";
import { type StreamPort, StreamWriter } from "../bridge/drive/streams.ts";
import type { Drive } from "../bridge/drive/teleop.ts";
import type { StreamOutput } from "../safety/events.ts";
import { restingValues } from "../safety/stream-guard.ts";
import { type StreamSettings, streamSpecs } from "../safety/stream-settings.ts";
import type { BaseWarning, FromWorker, ToWorker } from "./messages.ts";

/** What a working process may do about the streams that its supervisor guards. */
export interface StreamHooks {
  /** For the streams whose output the supervisor does not open: gets each output after its guard has passed it. */
  onOutput(listener: (output: StreamOutput) => void): void;
  /** How to open outputs from here. It is used for one stop, if the supervisor dies while a stream runs. */
  spare(open: () => Promise<Record<string, StreamPort>>): void;
}

/** The working process's side of the streams: their outputs go to the supervisor, and its warnings come back. */
export class WorkerStreams implements StreamHooks {
  readonly #send: (message: FromWorker) => void;
  readonly #warnings = new Value<ReadonlyMap<string, BaseWarning>>(new Map());
  /** What would stop each stream, until the supervisor says that it has written a stop. */
  readonly #owed = new Map<string, { values: number[]; sentMs: number }>();
  #echo: ((output: StreamOutput) => void) | undefined;
  #spare: (() => Promise<Record<string, StreamPort>>) | undefined;

  constructor(send: (message: FromWorker) => void) {
    this.#send = send;
  }

  onOutput(listener: (output: StreamOutput) => void): void {
    this.#echo = listener;
  }

  spare(open: () => Promise<Record<string, StreamPort>>): void {
    this.#spare = open;
  }

  /** The bridge's `drive.streams` option. */
  options(settings: Record<string, StreamSettings>): Record<string, StreamOptions> {
    const entries = streamSpecs(settings).map((spec) => {
      const write: StreamPort["write"] = (values, cause) => this.#write(spec, values, cause);
      return [spec.name, { ...settings[spec.name], write }];
    });
    return Object.fromEntries(entries);
  }

  receive(message: ToWorker): void {
    if (message.kind === "stream_echo") this.#echo?.(message.output);
    if (message.kind === "stream_resting" && this.#owed.get(message.name)?.sentMs === message.sentMs)
      this.#owed.delete(message.name);
    if (message.kind === "stream_warning")
      this.#warnings.set(new Map(this.#warnings.get()).set(message.name, message));
  }

  passWarningsTo(drive: Drive, signal: AbortSignal): void {
    follow(this.#warnings, signal, (warnings) => {
      for (const [name, { warning, away }] of warnings) drive.warnStream(name, warning, away);
    });
  }

  /** Stops what the dead supervisor left running. */
  async rescue(log: Log): Promise<void> {
    const cause = "supervisor_ended";
    const owed = [...this.#owed];
    for (const [name, { values }] of owed) this.#echo?.({ name, values, cause });
    if (owed.length === 0 || !this.#spare) return;
    const stops = new Map(owed);
    const closing = Object.entries(await this.#spare()).map(([name, port]) => {
      const writer = new StreamWriter(name, port, log, () => {});
      const stop = stops.get(name);
      if (stop) writer.write(stop.values, cause);
      return writer.close();
    });
    await Promise.all(closing);
  }

  #write(spec: StreamSpec, values: number[], cause: string): void {
    const { name } = spec;
    const sentMs = monotonicMs();
    this.#owed.set(name, { values: restingValues(spec, values), sentMs });
    this.#send({ kind: "stream", output: { name, values, cause }, sentMs });
  }
}
