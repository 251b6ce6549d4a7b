import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { pause, within } from "../../../util/async/lifetime.ts";
import type { Clock } from "../../../util/clock.ts";
import { isDiskFull } from "../../../util/files.ts";
import type { EpisodeFile } from "./file.ts";
import type { EpisodeSources } from "./sources.ts";

/** What a crash can cost, beside the write that is under way. */
const FLUSH_MS = 200;
const FIRST_FRAME_MS = 10_000;
/** A camera that is silent for this long is named in the episode's problems. */
const SILENT_CAMERA_MS = 2000;

export interface RecordingOptions {
  about: { id: string; task: string; by: string };
  sources: Pick<EpisodeSources, "record">;
  maxS: number;
  now: Clock;
  /** Rejects when the file may not grow past this size. */
  checkRoom(bytes: number): Promise<void>;
  /** Called after each write of a recording that has started. */
  onProgress(): void;
}

export function diskTrouble(error: unknown): string {
  return isDiskFull(error) ? "the disk is full" : reasonOf(error);
}

/** The writing of one episode, from its first message until its file is closed. */
export class EpisodeRecording {
  readonly problems: string[] = [];
  /** Resolves once every camera's first frame is on the disk. */
  readonly started: Promise<void>;
  /** Resolves once the file is closed: with why it ended by itself, or with undefined after `end`. */
  readonly closed: Promise<string | undefined>;
  readonly #file: EpisodeFile;
  readonly #options: RecordingOptions;
  readonly #life = new AbortController();
  readonly #silentCameras = new Set<string>();
  #startedMs: number | undefined;
  #writtenMs = 0;

  constructor(file: EpisodeFile, options: RecordingOptions) {
    this.#file = file;
    this.#options = options;
    const started = Promise.withResolvers<void>();
    this.started = started.promise;
    this.closed = this.#run(started.resolve)
      .then(() => undefined, diskTrouble)
      .finally(() => {
        this.#life.abort();
        return file.close().catch(() => {});
      });
  }

  /** How much is on the disk. */
  get seconds(): number {
    return Math.max(this.#writtenMs - (this.#startedMs ?? Infinity), 0) / 1000;
  }

  end(): void {
    if (this.#life.signal.aborted) return;
    this.#file.event("episode_event", { event: "ended" });
    this.#life.abort();
  }

  async #run(onStarted: () => void): Promise<void> {
    const { about, sources, maxS, now, checkRoom, onProgress } = this.#options;
    const { signal } = this.#life;
    const starting = within(signal);
    const cameras = sources.record(this.#file, about, signal, () => starting.abort());
    for (;;) {
      await pause(FLUSH_MS, this.#startedMs === undefined ? starting.signal : signal);
      const [isLast, nowMs] = [signal.aborted, now()];
      if (this.#startedMs === undefined) this.#startWhenReady(cameras, nowMs);
      else this.#noteSilence(cameras, nowMs);
      await this.#file.flush();
      this.#writtenMs = nowMs;
      if (isLast) return;
      await checkRoom(this.#file.bytes);
      if (this.seconds >= maxS) throw new Error(`it reached the limit of ${maxS} s (episodes.max_s)`);
      if (this.#startedMs === undefined) continue;
      onStarted();
      onProgress();
    }
  }

  #startWhenReady(cameras: ReadonlyMap<string, number | undefined>, nowMs: number): void {
    const [missing] = cameras.entries().find(([, newestMs]) => newestMs === undefined) ?? [];
    if (missing === undefined) {
      this.#startedMs = nowMs;
      this.#file.event("episode_event", { event: "started" }, nowMs);
    } else if (nowMs - this.#file.openedMs > FIRST_FRAME_MS)
      throw new Error(`the camera "${missing}" gives no picture, and episodes.cameras does not leave it out`);
  }

  #noteSilence(cameras: ReadonlyMap<string, number | undefined>, nowMs: number): void {
    for (const [name, newestMs = 0] of cameras) {
      if (nowMs - newestMs < SILENT_CAMERA_MS || this.#silentCameras.has(name)) continue;
      this.#silentCameras.add(name);
      const text = `The camera "${name}" gave no picture for ${SILENT_CAMERA_MS / 1000} s or more.`;
      this.problems.push(text);
      this.#file.event("episode_event", { event: "problem", text });
    }
  }
}
