import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { type Entry, repairTornSegment, Segment } from "./segment.ts";

/** The least that a file takes on disk. It bounds how many a robot that keeps restarting can leave. */
const BLOCK_BYTES = 4096;
/** Several files can be open at once, so every one that was written this close to the last write may be torn. */
const TORN_WITHIN_MS = 10_000;

export interface RingFile {
  readonly number: number;
  readonly path: string;
  bytes: number;
  /** When it was last written, on the wall clock. */
  writtenMs: number;
  /** While it is open. */
  segment?: Segment;
}

export interface RingOptions {
  folder: string;
  /** Files are called NAME-000001.mcap and so on. A number, unlike a date, survives a clock that is reset. */
  name: string;
  maxBytes: number;
  /** Files from the number `first()` on are needed, and stay until the ring is `extraBytes` past its size. */
  hold?: { first(): number; extraBytes: number };
}

/** One robot's numbered files in a folder, of which the oldest go to make room. */
export class Ring {
  /** Oldest first. */
  readonly files: RingFile[] = [];
  readonly #options: RingOptions;
  #number = 0;
  #scanned = false;

  constructor(options: RingOptions) {
    this.#options = options;
  }

  async create(): Promise<RingFile> {
    if (!this.#scanned) await this.#scan();
    const { folder, name } = this.#options;
    const number = ++this.#number;
    const path = join(folder, `${name}-${String(number).padStart(6, "0")}.mcap`);
    const segment = await Segment.create(path).catch(async (error: NodeJS.ErrnoException) => {
      if (error.code === "EEXIST") throw error;
      await rm(path, { force: true });
      this.#number--;
      throw error;
    });
    const file = { number, path, bytes: segment.bytes, writtenMs: Date.now(), segment };
    this.files.push(file);
    return file;
  }

  async append(file: RingFile, entries: Entry[]): Promise<void> {
    const segment = file.segment as Segment;
    await segment.append(entries);
    [file.bytes, file.writtenMs] = [segment.bytes, Date.now()];
  }

  async close(file: RingFile): Promise<void> {
    const { segment } = file;
    file.segment = undefined;
    await segment?.close();
  }

  /** Deletes old files, but never the newest, until this many more bytes fit. */
  async makeRoom(bytes: number): Promise<void> {
    const { maxBytes, hold } = this.#options;
    let total = this.files.reduce((sum, file) => sum + file.bytes, bytes);
    while (this.files.length > 1) {
      const oldest = this.files[0] as RingFile;
      if (total <= maxBytes + (hold && oldest.number >= hold.first() ? hold.extraBytes : 0)) return;
      await this.close(oldest);
      await rm(oldest.path, { force: true });
      this.files.shift();
      total -= oldest.bytes;
    }
  }

  /** Lists the files of earlier runs, and repairs those that were being written. */
  async #scan(): Promise<void> {
    const { folder, name } = this.#options;
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const found: RingFile[] = [];
    for (const file of await readdir(folder)) {
      if (!file.startsWith(name) || !/^-\d{6,}\.mcap$/.test(file.slice(name.length))) continue;
      const [path, number] = [join(folder, file), Number.parseInt(file.slice(name.length + 1), 10)];
      const { size, mtimeMs } = await stat(path);
      found.push({ number, path, bytes: Math.max(size, BLOCK_BYTES), writtenMs: mtimeMs });
    }
    found.sort((a, b) => a.number - b.number);
    const last = found.at(-1);
    for (const { path, writtenMs } of found)
      if (last && writtenMs >= last.writtenMs - TORN_WITHIN_MS) await repairTornSegment(path);
    this.files.push(...found);
    this.#number = last?.number ?? 0;
    this.#scanned = true;
  }
}
