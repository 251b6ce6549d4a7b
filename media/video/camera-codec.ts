import { every, onAbort, within } from "../../util/async/lifetime.ts";
import type { Clock } from "../../util/clock.ts";
import { type Answer, CodecProcess, CodecUnavailable } from "../codec/codec-process.ts";
import type { H264Input } from "./h264-input.ts";
import type { Caps, Timed } from "./picture.ts";
import { codecInputOf, type Still } from "./stills.ts";

/** The process is kept this long after its last picture. */
const IDLE_MS = 10_000;
/** One that has failed is replaced no sooner than this after its start. */
const RESTART_MS = 250;

/** For H.264, the units themselves wait in the H264Input. */
export type Input = Timed<Still | { format: "h264" }>;

export interface Loaded {
  codec: CodecProcess;
  picture: NonNullable<Answer["picture"]>;
}

/** Keeps a codec process for one camera while it is needed, and starts another when that one dies. */
export class CameraCodec {
  /** Why this machine can run none. Empty when it can, as far as is known. */
  unavailable = "";
  readonly #h264: H264Input;
  readonly #caps: Caps;
  readonly #now: Clock;
  readonly #signal: AbortSignal;
  #process: CodecProcess | undefined;
  #startedMs = -Infinity;
  #idleAtMs = 0;

  constructor(h264: H264Input, caps: Caps, now: Clock, signal: AbortSignal) {
    this.#h264 = h264;
    this.#caps = caps;
    this.#now = now;
    this.#signal = signal;
  }

  /** Undefined in the moment after one has failed. */
  start(keepMs = IDLE_MS): CodecProcess | undefined {
    const nowMs = this.#now();
    this.#idleAtMs = nowMs + keepMs;
    if (this.#process || nowMs - this.#startedMs < RESTART_MS) return this.#process;
    const life = within(this.#signal);
    const process = new CodecProcess(life.signal);
    [this.#process, this.#startedMs] = [process, nowMs];
    every(IDLE_MS / 4, life.signal, () => this.#now() > this.#idleAtMs && life.abort());
    onAbort(process.signal, () => {
      if (process.signal.reason instanceof CodecUnavailable) this.unavailable = process.signal.reason.message;
      else this.#process = undefined;
      this.#h264.restartDecoder();
      life.abort();
    });
    return this.#process;
  }

  /** Brings the process up to this input. Undefined while it has no picture. */
  async load(input: Input): Promise<Loaded | undefined> {
    const codec = this.start();
    if (!codec) return undefined;
    const { picture } = await (input.format === "h264"
      ? this.#loadH264(codec)
      : this.#loadStill(codec, input));
    return picture && { codec, picture };
  }

  closeStream(stream: number): void {
    this.#process?.call({ op: "close", stream }).catch(() => {});
  }

  async #loadH264(codec: CodecProcess): Promise<Answer> {
    // Units that arrive together, as after a replay's seek, are decoded together, so that the last is shown.
    await Promise.resolve();
    const units = this.#h264.takeUndecoded();
    const loads = units.map(({ data, key, captureMs }) =>
      codec.call({ op: "load", format: this.#h264.codec, key, captureMs }, data),
    );
    return (await Promise.all(loads)).at(-1) ?? codec.call({ op: "describe" });
  }

  async #loadStill(codec: CodecProcess, still: Timed<Still>): Promise<Answer> {
    const { data, ...settings } = await codecInputOf(still, this.#caps);
    return codec.call({ op: "load", ...settings, captureMs: still.captureMs }, data);
  }
}
