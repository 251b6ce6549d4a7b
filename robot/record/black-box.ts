import { pause } from "../../util/async/lifetime.ts";
import { isDiskFull } from "../../util/files.ts";
import type { Log } from "../../util/log.ts";
import { Ring, type RingFile, type RingOptions } from "./ring.ts";
import { eventTopic } from "./schemas.ts";
import { type Entry, repairTornSegment, type Topic } from "./segment.ts";

/** What a power cut can cost, beside the write that is under way. */
const FLUSH_MS = 200;
const RETRY_MS = 5000;
/** The oldest file goes when the folder is full, so this share of it goes at once. */
const SEGMENTS = 16;
const MAX_SEGMENT_BYTES = 32 * 2 ** 20;
/** For a disk that is slower than the robot. Past it, channels are dropped; at twice it, everything. */
const MAX_WAITING_BYTES = 32 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 128;

const LOST = eventTopic("lost");

export interface BlackBoxOptions extends RingOptions {
  log: Log;
  /** Gets why nothing is being recorded, and an empty text once it is again. */
  warn?(warning: string): void;
}

/**
 * A ring of MCAP files. Writing never waits for the disk, and trouble with it never reaches the caller.
 * A video frame goes to the file that has its keyframe, so each file plays alone and no camera is asked for one.
 */
export class BlackBox {
  readonly #options: BlackBoxOptions;
  readonly #ring: Ring;
  readonly #life = new AbortController();
  #current: RingFile | undefined;
  /** The file that has each camera's last keyframe. */
  readonly #videoFiles = new Map<Topic, RingFile>();
  /** Cameras that lost a frame since their last keyframe, without which the later ones do not decode. */
  readonly #brokenVideo = new Set<Topic>();
  #waiting: Entry[] = [];
  #waitingBytes = 0;
  #lost = 0;
  #warning = "";
  #draining: Promise<void> | undefined;
  #nextWrite = Promise.withResolvers<void>();

  private constructor(options: BlackBoxOptions) {
    this.#options = options;
    this.#ring = new Ring(options);
  }

  /** Rejects when the folder cannot be written, unless the disk is only full: recording then starts once there is room. */
  static async open(options: BlackBoxOptions): Promise<BlackBox> {
    const box = new BlackBox(options);
    try {
      box.#current = await box.#ring.create();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      box.#fail(error);
    }
    return box;
  }

  /** Why nothing is being recorded. Empty while it is. */
  get warning(): string {
    return this.#warning;
  }

  /** Oldest first. */
  get files(): readonly Readonly<RingFile>[] {
    return this.#ring.files;
  }

  /** A `vital` message is kept when the disk is too slow for the others. */
  write(topic: Topic, data: Uint8Array, vital: boolean, video?: Entry["video"]): void {
    if (this.#life.signal.aborted) return;
    if (video === "key") this.#brokenVideo.delete(topic);
    const bytes = data.length + ENTRY_OVERHEAD_BYTES;
    const usable = bytes <= this.#options.maxBytes / 2 && !this.#brokenVideo.has(topic);
    if (usable && this.#waitingBytes + bytes <= MAX_WAITING_BYTES * (vital ? 2 : 1)) {
      this.#waiting.push({ topic, data, timeNs: nowNs(), video });
      this.#waitingBytes += bytes;
    } else {
      this.#lost++;
      if (video) this.#brokenVideo.add(topic);
    }
    this.#draining ??= this.#drain();
  }

  /** Resolves once every message so far is on disk, or counted as lost. */
  async flushed(): Promise<void> {
    if (this.#draining) await Promise.race([this.#draining, this.#nextWrite.promise]);
  }

  async close(): Promise<void> {
    this.#life.abort();
    await this.#draining;
    for (const file of this.#ring.files) await this.#ring.close(file);
  }

  async #drain(): Promise<void> {
    const { log, folder, warn } = this.#options;
    do {
      await pause(this.#warning ? RETRY_MS : FLUSH_MS, this.#life.signal);
      const [entries, lost, written] = [this.#waiting, this.#lost, this.#nextWrite];
      [this.#waiting, this.#waitingBytes, this.#lost] = [[], 0, 0];
      this.#nextWrite = Promise.withResolvers();
      if (lost > 0)
        entries.push({ topic: LOST, timeNs: nowNs(), data: Buffer.from(JSON.stringify({ messages: lost })) });
      try {
        while (entries.length > 0) await this.#appendSome(entries);
        if (this.#warning) {
          log.info(`the black box in ${folder} records again, and lost ${lost} messages`);
          warn?.("");
        }
        this.#warning = "";
      } catch (error) {
        this.#fail(error);
        this.#lost += lost + entries.filter(({ topic }) => topic !== LOST).length;
        await this.#abandonOpenFiles();
      }
      written.resolve();
    } while (this.#waiting.length > 0 || ((this.#warning || this.#lost > 0) && !this.#life.signal.aborted));
    this.#draining = undefined;
  }

  #fail(error: unknown): void {
    if (this.#warning) return;
    this.#warning = `The black box is not recording: ${isDiskFull(error) ? "the disk is full" : "it cannot be written"}.`;
    const { log, folder, warn } = this.#options;
    log.error(`cannot write the black box in ${folder}: ${(error as Error).message}`);
    warn?.(this.#warning);
  }

  /** Writes the first entries, a segment's worth at most, and takes them off the list. */
  async #appendSome(entries: Entry[]): Promise<void> {
    const segmentBytes = Math.min(this.#options.maxBytes / SEGMENTS, MAX_SEGMENT_BYTES);
    let count = 0;
    let bytes = 0;
    while (count < entries.length && bytes < segmentBytes) {
      const { data, topic } = entries[count++] as Entry;
      bytes += data.length + ENTRY_OVERHEAD_BYTES + (count === 1 ? (topic.schema?.data.length ?? 0) : 0);
    }
    this.#current ??= await this.#ring.create();
    const current = this.#current;
    await this.#ring.makeRoom(bytes);
    const byFile = Map.groupBy(entries.slice(0, count), ({ topic, video }) => {
      if (video === "key") this.#videoFiles.set(topic, current);
      return video ? this.#videoFiles.get(topic) : current;
    });
    for (const [file, own] of byFile) {
      if (file?.segment) await this.#ring.append(file, own);
      else this.#lost += own.length;
    }
    entries.splice(0, count);
    if (current.bytes >= segmentBytes) this.#current = undefined;
    const inUse = new Set([this.#current, ...this.#videoFiles.values()]);
    for (const file of this.#ring.files) if (file.segment && !inUse.has(file)) await this.#ring.close(file);
  }

  /** After a failed write, which may have torn any of them. */
  async #abandonOpenFiles(): Promise<void> {
    this.#current = undefined;
    for (const file of this.#ring.files.filter(({ segment }) => segment))
      await this.#ring
        .close(file)
        .then(() => repairTornSegment(file.path))
        .catch(() => {});
  }
}

function nowNs(): bigint {
  return BigInt(Date.now()) * 1_000_000n;
}
