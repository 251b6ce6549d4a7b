import { rm } from "node:fs/promises";
import { create } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import {
  type Episode,
  EpisodeSchema,
  EpisodesStateSchema,
  Episode_State as State,
} from "../../../protocol/gen/reins/v1/episode_pb.ts";
import { type TypedReason, typedError } from "../../../protocol/rpc/error-reason.ts";
import { Value } from "../../../util/async/value.ts";
import type { Clock } from "../../../util/clock.ts";
import type { Log } from "../../../util/log.ts";
import { EpisodeFile } from "./file.ts";
import { EpisodeFolder, newEpisodeId } from "./folder.ts";
import { diskTrouble, EpisodeRecording, type RecordingOptions } from "./recording.ts";

const MAX_LISTED = 20;
/** Calls that wait for an earlier one, as for a start that waits for a camera. */
const MAX_WAITING_CALLS = 16;
const INTERRUPTED = "Reins stopped before anyone kept or discarded it.";

interface RecorderOptions {
  folder: string;
  maxS: number;
  maxMb: number;
  now: Clock;
  log: Pick<Log, "info" | "warn">;
}

function refusal(reason: TypedReason["reason"], message: string): ConnectError {
  return typedError(message, Code.FailedPrecondition, { reason });
}

/** Starts, keeps and discards a robot's episodes, one at a time. An episode belongs to no call, so it outlasts its caller. */
export class EpisodeRecorder {
  readonly state = new Value(create(EpisodesStateSchema));
  readonly #sources: RecordingOptions["sources"];
  readonly #options: RecorderOptions;
  readonly #folder: EpisodeFolder;
  #current: { episode: Episode; recording: EpisodeRecording } | undefined;
  #last: Episode | undefined;
  /** By id, oldest first. */
  #unfinished = new Map<string, Episode>();
  #keptCount = 0;
  #queue: Promise<unknown>;
  #waitingCalls = 0;
  #closed = false;

  constructor(sources: RecordingOptions["sources"], options: RecorderOptions) {
    this.#sources = sources;
    this.#options = options;
    this.#folder = new EpisodeFolder(options.folder);
    const { log, folder } = options;
    this.#queue = this.#readFolder().then(
      () =>
        this.#unfinished.size > 0 && log.warn(`${folder} has unfinished episodes: ${this.#unfinished.size}`),
      (error) => log.warn(`cannot read the episodes in ${folder}: ${diskTrouble(error)}`),
    );
  }

  /** Resolves once it records. */
  start(task: string, by: string): Promise<Episode> {
    return this.#inTurn(async () => {
      const running = this.#current?.episode;
      if (running)
        throw refusal("episode_running", `${running.by} has started an episode: keep or discard it first`);
      return this.#start({ id: newEpisodeId(), task, by }).catch((error: unknown) => {
        throw refusal("cannot_record", `the episode did not start: ${diskTrouble(error)}`);
      });
    });
  }

  /** An empty id means the one that is recording. Repeating the last decision changes nothing. */
  decide(decision: "keep" | "discard", given: string): Promise<Episode> {
    return this.#inTurn(async () => {
      const id = given || this.#current?.episode.id;
      const state = decision === "keep" ? State.KEPT : State.DISCARDED;
      if (this.#last && this.#last.id === id && this.#last.state === state) return this.#last;
      if (this.#current && this.#current.episode.id === id) {
        this.#current.recording.end();
        const failure = await this.#current.recording.closed;
        this.#setAside(failure);
        if (failure && decision === "keep") throw refusal("cannot_record", `${id} is unfinished: ${failure}`);
      }
      const episode = this.#unfinished.get(id ?? "");
      if (!episode) throw refusal("no_episode", this.#whyNone(given));
      await this.#folder[decision](episode.id).catch((error: unknown) => {
        episode.problems = [`It could not be moved: ${diskTrouble(error)}.`];
        throw refusal("cannot_record", `${id} stays unfinished: ${diskTrouble(error)}`);
      });
      this.#last = { ...episode, state };
      if (decision === "keep")
        this.#options.log.info(`kept the episode ${this.#folder.pathOf("kept", episode.id)}`);
      return this.#last;
    });
  }

  /** An episode that is recording stays unfinished. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#current?.recording.end();
    await this.#queue;
    await this.#current?.recording.closed;
  }

  async #start(about: RecordingOptions["about"]): Promise<Episode> {
    const { maxS, maxMb, now, folder } = this.#options;
    const usedBytes = await this.#folder.prepare();
    const checkRoom = async (bytes: number): Promise<void> => {
      if (usedBytes + bytes >= maxMb * 1e6)
        throw new Error(`${folder} holds its limit of ${maxMb} MB (episodes.max_mb)`);
      await this.#folder.checkDisk();
    };
    await checkRoom(0);
    const path = this.#folder.pathOf("unfinished", about.id);
    const file = await EpisodeFile.create(path, now);
    const onProgress = (): void => this.#showProgress();
    const recording = new EpisodeRecording(file, {
      about,
      sources: this.#sources,
      maxS,
      now,
      checkRoom,
      onProgress,
    });
    const episode = create(EpisodeSchema, { ...about, state: State.STARTING });
    this.#current = { episode, recording };
    this.#show();
    if (this.#closed) recording.end();
    const failure = await Promise.race([
      recording.started,
      recording.closed.then((why = "Reins is stopping") => why),
    ]);
    if (failure) {
      this.#current = undefined;
      await rm(path, { force: true });
      throw new Error(failure);
    }
    episode.state = State.RECORDING;
    void recording.closed.then((why) => {
      if (why === undefined || this.#current?.recording !== recording) return;
      this.#setAside(why);
      this.#show();
    });
    return { ...episode };
  }

  /** Makes the current episode, whose file is closed, an unfinished one. */
  #setAside(failure: string | undefined): void {
    if (!this.#current) return;
    const { episode, recording } = this.#current;
    const problems = [...(failure ? [`It ended by itself: ${failure}.`] : []), ...recording.problems];
    this.#unfinished.set(episode.id, {
      ...episode,
      state: State.UNFINISHED,
      seconds: recording.seconds,
      problems,
    });
    this.#current = undefined;
    if (failure)
      this.#options.log.warn(`the episode ${episode.id} ended by itself, and is unfinished: ${failure}`);
  }

  #whyNone(id: string): string {
    if (id) return `no episode ${JSON.stringify(id)} is recording or unfinished`;
    const newest = [...this.#unfinished.values()].at(-1);
    return `no episode is recording${newest ? `. ${newest.id} is unfinished. ${newest.problems.join(" ")}` : ""}`;
  }

  /** Runs a call after the earlier ones, and shows its outcome before it answers. */
  async #inTurn(call: () => Promise<Episode>): Promise<Episode> {
    if (this.#waitingCalls >= MAX_WAITING_CALLS)
      throw new ConnectError(
        `${MAX_WAITING_CALLS} calls about episodes wait already`,
        Code.ResourceExhausted,
      );
    this.#waitingCalls++;
    const result = this.#queue.then(call).finally(async () => {
      this.#waitingCalls--;
      await this.#readFolder().catch(() => this.#show());
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** People move files by hand too, so the folder is what counts. */
  async #readFolder(): Promise<void> {
    const [kept, unfinished] = [await this.#folder.ids("kept"), await this.#folder.ids("unfinished")];
    const known = (id: string): Episode =>
      this.#unfinished.get(id) ??
      create(EpisodeSchema, { id, state: State.UNFINISHED, problems: [INTERRUPTED] });
    this.#keptCount = kept.length;
    this.#unfinished = new Map(
      unfinished.filter((id) => id !== this.#current?.episode.id).map((id) => [id, known(id)]),
    );
    this.#show();
  }

  /** Once a second, and for each new problem. */
  #showProgress(): void {
    const [shown, recording] = [this.state.get().current, this.#current?.recording];
    if (!shown || !recording) return;
    if (
      Math.floor(recording.seconds) > Math.floor(shown.seconds) ||
      recording.problems.length > shown.problems.length
    )
      this.#show();
  }

  #show(): void {
    const { episode, recording } = this.#current ?? {};
    this.state.set(
      create(EpisodesStateSchema, {
        current: episode &&
          recording && { ...episode, seconds: recording.seconds, problems: [...recording.problems] },
        last: this.#last,
        unfinished: [...this.#unfinished.values()].slice(-MAX_LISTED).reverse(),
        keptCount: this.#keptCount,
        folder: this.#options.folder,
      }),
    );
  }
}
