import { isDeepStrictEqual } from "node:util";
import { Pipeline } from "../../../media/video/pipeline.ts";
import type { Projection } from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { onAbort, pause, within } from "../../../util/async/lifetime.ts";
import { follow, Value } from "../../../util/async/value.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";
import type { Clock } from "../../../util/clock.ts";
import type { Log } from "../../../util/log.ts";
import type { BridgeContext } from "../context.ts";
import { type CameraGeometry, projectionOf } from "./geometry.ts";
import type { CameraSettings } from "./settings.ts";
import type { Camera, CameraOptions, CameraSource } from "./types.ts";

const RESTART_MS = 1000;
const LOG_EVERY_MS = 10_000;
/** The time to set up the scene between two episodes. */
const NEXT_TAP_MS = 60_000;
/** Each change of a camera's rate goes to every page, so only one by this factor counts. */
const NOTABLE_CHANGE = 1.3;

/** A declared camera: it runs the source while anything is made of it, and knows what is wrong. */
export class RunningCamera {
  readonly camera: Camera;
  readonly settings: CameraSettings;
  readonly pipeline: Pipeline;
  /** Its usual rate. Zero until that is known. */
  readonly hz = new Value(0);
  readonly problem = new Value("");
  /** What the hub's farm says, which a good JPEG frame does not mend. */
  readonly farmProblem = new Value("");
  readonly projection = new Value<Projection | undefined>(undefined);
  readonly #log: Log;
  readonly #now: Clock;
  readonly #options: CameraOptions;
  readonly #taps = new Value<Pipeline[]>([]);
  readonly #signal: AbortSignal;
  #nextTap: { pipeline: Pipeline; life: AbortController } | undefined;
  #geometry: CameraGeometry | undefined;
  #loggedMs = -Infinity;

  constructor(
    name: string,
    options: CameraOptions,
    settings: CameraSettings,
    { log, now, signal }: Pick<BridgeContext, "log" | "now" | "signal">,
  ) {
    this.settings = settings;
    this.#log = log.child({ camera: name });
    this.#now = now;
    this.#signal = signal;
    const pipeline = new Pipeline(options, now, signal, (error) => this.#report(error));
    this.pipeline = pipeline;
    const watched = derived([pipeline.watched, this.#taps], signal, () => this.#pipelines().length > 0);
    this.#options = options;
    const send: Camera["send"] = (picture, captureMs) => {
      if (!watched.get()) return;
      try {
        for (const each of this.#pipelines()) each.push(picture, captureMs);
        this.#noteRate();
      } catch (error) {
        this.#report(error);
      }
    };
    const explain: Camera["explain"] = (reason) =>
      void (watched.get() && this.problem.set(reason.slice(0, 300)));
    this.camera = {
      name,
      options,
      watched,
      send,
      explain,
      setGeometry: (geometry) => this.#setGeometry(geometry),
    };
    this.#setGeometry(options.geometry);

    follow(
      pipeline.unfit,
      signal,
      (why) => why && this.#log.warn(`its video is unfit for passthrough, and is transcoded: ${why}`),
    );
    follow(
      pipeline.noH264,
      signal,
      (why) => why && this.#log.warn(`pages get it as JPEG, which is slower than H.264: ${why}`),
    );
    whileTrue(watched, signal, (watching) => {
      onAbort(watching, () => this.problem.set(""));
      if (settings.source) void this.#keepRunning(settings.source, watching);
    });
  }

  /** A further pipeline until the signal aborts. It has its own codec process, so no viewer's frame waits for its work. */
  tap(signal: AbortSignal): Pipeline {
    const { pipeline, life } = this.#nextTap ?? this.#newTap();
    this.#nextTap = undefined;
    this.#taps.set([...this.#taps.get(), pipeline]);
    onAbort(signal, () => {
      life.abort();
      this.#taps.set(this.#taps.get().filter((each) => each !== pipeline));
    });
    return pipeline;
  }

  /** Starts the next tap's codec process ahead of it. */
  prepareTap(): void {
    if (this.#signal.aborted) return;
    this.#nextTap ??= this.#newTap();
    this.#nextTap.pipeline.prepare(NEXT_TAP_MS);
  }

  #newTap(): { pipeline: Pipeline; life: AbortController } {
    const life = within(this.#signal);
    const pipeline = new Pipeline(this.#options, this.#now, life.signal, (error) => this.#report(error));
    return { pipeline, life };
  }

  /** Those in use. The viewers' comes first. */
  #pipelines(): Pipeline[] {
    return [...(this.pipeline.watched.get() ? [this.pipeline] : []), ...this.#taps.get()];
  }

  #setGeometry(geometry: CameraGeometry | undefined): void {
    if (isDeepStrictEqual(geometry, this.#geometry)) return;
    this.#geometry = structuredClone(geometry);
    try {
      this.projection.set(geometry && projectionOf(geometry));
    } catch (error) {
      this.projection.set(undefined);
      this.#log.warn(reasonOf(error));
    }
  }

  #noteRate(): void {
    const { perSecond, spanMs } = (this.#pipelines()[0] ?? this.pipeline).hz;
    const [hz, known] = [Math.min(perSecond, this.settings.maxHz), this.hz.get()];
    if (spanMs >= 1000 && Math.max(hz / known, known / hz) > NOTABLE_CHANGE) this.hz.set(hz);
  }

  /** Says what is wrong, to the viewers and the log, or with undefined that nothing is. */
  #report(error: unknown): void {
    const problem = error === undefined ? "" : reasonOf(error).slice(0, 300);
    if (problem && problem !== this.problem.get() && this.#now() - this.#loggedMs > LOG_EVERY_MS) {
      this.#loggedMs = this.#now();
      this.#log.warn(problem);
    }
    this.problem.set(problem);
  }

  async #keepRunning(source: CameraSource, watching: AbortSignal): Promise<void> {
    // Whoever made the camera has yet to be handed it.
    await Promise.resolve();
    while (!watching.aborted) {
      const run = within(watching);
      try {
        return await source(this.camera, run.signal);
      } catch (error) {
        run.abort();
        if (watching.aborted) return;
        this.#report(error ?? "its source failed");
        for (const each of this.#pipelines()) each.interrupt();
        await pause(RESTART_MS, watching);
      }
    }
  }
}
