import { McapIndexedReader } from "@mcap/core";
import { decompress } from "fzstd";
import { type PlaybackControl, type RecordedPicture, recordedPictureReader } from "../../sdk/index.ts";
import { Store } from "../common/store.ts";
import { Screen } from "./screen.ts";

const TICK_MS = 20;
/** A page that falls further behind than this plays slower, and does not rush to catch up. */
const MAX_STEP_MS = 250;
/** More than the recorder ever writes. A file that claims more is not given the memory. */
const MAX_CHUNK_BYTES = 2 ** 27;

interface Camera {
  name: string;
  screen: Screen;
  read(message: Uint8Array): RecordedPicture;
}

type Message = { channelId: number; logTime: bigint; data: Uint8Array };

/** Plays an incident's file in the page. It reads only the chunks around the position. */
export class IncidentPlayer {
  readonly playback: Store<Required<PlaybackControl>>;
  /** The last JSON text of each topic that has one at this position. */
  readonly values = new Map<string, string>();
  /** By channel id. */
  readonly cameras = new Map<number, Camera>();
  /** Topics that are neither JSON nor a camera. */
  readonly unshown: string[] = [];
  readonly problem = new Store("");
  /** Seconds since 1970, and seconds. */
  readonly start: number;
  readonly duration: number;
  readonly #reader: McapIndexedReader;
  readonly #startNs: bigint;
  readonly #jsonTopics = new Map<number, string>();
  #run = new AbortController();

  private constructor(reader: McapIndexedReader) {
    const { messageStartTime = 0n, messageEndTime = 0n } = reader.statistics ?? {};
    this.#reader = reader;
    this.#startNs = messageStartTime;
    this.start = Number(messageStartTime) / 1e9;
    this.duration = Number(messageEndTime - messageStartTime) / 1e9;
    this.playback = new Store<Required<PlaybackControl>>({ position: 0, paused: true, speed: 1 });
    for (const { id, topic, schemaId, metadata, messageEncoding } of reader.channelsById.values()) {
      const read = recordedPictureReader(reader.schemasById.get(schemaId)?.name, metadata);
      if (read) this.cameras.set(id, { name: topic, screen: new Screen(), read });
      else if (messageEncoding === "json") this.#jsonTopics.set(id, topic);
      else this.unshown.push(topic);
    }
  }

  static async open(file: Blob): Promise<IncidentPlayer> {
    const readable = {
      size: async () => BigInt(file.size),
      read: async (offset: bigint, length: bigint) =>
        new Uint8Array(await file.slice(Number(offset), Number(offset + length)).arrayBuffer()),
    };
    const zstd = (bytes: Uint8Array, size: bigint): Uint8Array => {
      if (size > MAX_CHUNK_BYTES) throw new Error(`a chunk claims ${size} bytes`);
      return decompress(bytes, new Uint8Array(Number(size)));
    };
    return new IncidentPlayer(await McapIndexedReader.Initialize({ readable, decompressHandlers: { zstd } }));
  }

  readonly control = (control: PlaybackControl): void => {
    const before = this.playback.get();
    const again = control.paused === false && before.position >= this.duration;
    const asked = control.position ?? (again ? 0 : undefined);
    const position = Math.min(Math.max(asked ?? before.position, 0), this.duration);
    this.playback.set({ ...before, ...control, position });
    if (asked === undefined) return;
    this.close();
    this.#run = new AbortController();
    this.problem.set("");
    this.#playFrom(position, this.#run.signal).catch((error: Error) =>
      this.problem.set(`This part of the file cannot be read: ${error.message}`),
    );
  };

  close(): void {
    this.#run.abort();
    for (const { screen } of this.cameras.values()) screen.reset();
  }

  async #playFrom(position: number, signal: AbortSignal): Promise<void> {
    const timeNs = this.#startNs + BigInt(Math.round(position * 1e9));
    await this.#restore(timeNs, signal);
    let tickedMs = performance.now();
    const advance = async (): Promise<void> => {
      await new Promise((resolve) => setTimeout(resolve, TICK_MS));
      const [playback, nowMs] = [this.playback.get(), performance.now()];
      const step = (Math.min(nowMs - tickedMs, MAX_STEP_MS) * playback.speed) / 1000;
      tickedMs = nowMs;
      if (signal.aborted || playback.paused) return;
      const next = Math.min(playback.position + step, this.duration);
      this.playback.set({ ...playback, position: next, paused: next === this.duration });
    };
    for await (const message of this.#reader.readMessages({ startTime: timeNs + 1n })) {
      const due = Number(message.logTime - this.#startNs) / 1e9;
      while (!signal.aborted && this.playback.get().position < due) await advance();
      if (signal.aborted) return;
      await this.#show(message, true);
    }
    if (!signal.aborted) this.playback.set({ ...this.playback.get(), paused: true });
  }

  /** Shows each topic's last value at a time, and each camera from its last keyframe. */
  async #restore(timeNs: bigint, signal: AbortSignal): Promise<void> {
    const ids = [...this.cameras.keys(), ...this.#jsonTopics.keys()];
    const histories = await Promise.all(ids.map((id) => this.#historyOf(id, timeNs, signal)));
    if (signal.aborted) return;
    this.values.clear();
    for (const [index, id] of ids.entries()) {
      const history = histories[index] as Message[];
      if (history.length === 0) this.cameras.get(id)?.screen.blank();
      for (const message of history)
        if (!signal.aborted) await this.#show(message, message === history.at(-1));
    }
    this.playback.set({ ...this.playback.get() });
  }

  async #historyOf(id: number, endTime: bigint, signal: AbortSignal): Promise<Message[]> {
    const topics = [this.#reader.channelsById.get(id)?.topic ?? ""];
    const history: Message[] = [];
    for await (const message of this.#reader.readMessages({ topics, endTime, reverse: true })) {
      if (signal.aborted) break;
      if (message.channelId !== id) continue;
      history.push(message);
      if (this.cameras.get(id)?.read(message.data).key ?? true) break;
    }
    return history.reverse();
  }

  async #show({ channelId, data }: Message, shown: boolean): Promise<void> {
    const [camera, topic] = [this.cameras.get(channelId), this.#jsonTopics.get(channelId)];
    if (topic !== undefined) this.values.set(topic, new TextDecoder().decode(data));
    await camera?.screen.push(camera.read(data), shown);
  }
}
