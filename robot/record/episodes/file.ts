import { toJsonText } from "../../../protocol/encodings/json.ts";
import type { Clock } from "../../../util/clock.ts";
import { eventTopic } from "../schemas.ts";
import { type Entry, Segment, type Topic } from "../segment.ts";
import type { EpisodeMessages } from "./format.ts";

/** For a disk that is slower than the robot. */
const MAX_WAITING_BYTES = 64 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 128;

/** One episode's MCAP file. Writing only fills a queue, and `flush` takes it to the disk. */
export class EpisodeFile {
  readonly openedMs: number;
  readonly #openedNs = BigInt(Date.now()) * 1_000_000n;
  readonly #segment: Segment;
  readonly #now: Clock;
  readonly #topics = new Map<string, Topic>();
  #waiting: Entry[] = [];
  #waitingBytes = 0;

  private constructor(segment: Segment, now: Clock) {
    this.#segment = segment;
    this.#now = now;
    this.openedMs = now();
  }

  /** Rejects if the file exists. */
  static async create(path: string, now: Clock): Promise<EpisodeFile> {
    return new EpisodeFile(await Segment.create(path), now);
  }

  get bytes(): number {
    return this.#segment.bytes;
  }

  event<Name extends keyof EpisodeMessages>(
    name: Name,
    value: EpisodeMessages[Name],
    timeMs = this.#now(),
  ): void {
    const topic = this.#topics.get(name) ?? (name === "joints" ? JOINTS : eventTopic(name));
    this.#topics.set(name, topic);
    this.write({ topic, data: Buffer.from(toJsonText(value)) }, timeMs);
  }

  /** `timeMs` is on the robot's monotonic clock, so that setting the wall clock cannot bend an episode. */
  write(message: Omit<Entry, "timeNs">, timeMs: number): void {
    this.#waitingBytes += message.data.length + ENTRY_OVERHEAD_BYTES;
    if (this.#waitingBytes > MAX_WAITING_BYTES) return;
    const sinceMs = Math.max(Math.min(timeMs, this.#now()) - this.openedMs, 0);
    this.#waiting.push({ ...message, timeNs: this.#openedNs + BigInt(Math.round(sinceMs * 1e6)) });
  }

  /** One at a time. After a rejection the file has no gap, but must get nothing more. */
  async flush(): Promise<void> {
    const [entries, overflowed] = [this.#waiting, this.#waitingBytes > MAX_WAITING_BYTES];
    [this.#waiting, this.#waitingBytes] = [[], 0];
    if (entries.length > 0) await this.#segment.append(entries);
    if (overflowed) throw new Error("the disk is too slow");
  }

  close(): Promise<void> {
    return this.#segment.close();
  }
}

/** Its fields are the robot's own, so it has no schema. */
const JOINTS: Topic = { name: "/reins/joints", messageEncoding: "json" };
