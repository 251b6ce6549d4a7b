import { join } from "node:path";
import { type Clock, monotonicMs } from "../../../util/clock.ts";
import type { Log } from "../../../util/log.ts";
import { type Entry, EntryFiles } from "./entry-files.ts";
import type { Recovery, Store, Table } from "./store.ts";

/** The store of a hub that is one process: memory, and a file per durable entry in the state folder. */
export function localStore(stateDir: string, log: Log, signal: AbortSignal): Store {
  const files = new EntryFiles(log, signal);
  const tables = new Map<string, Table>();
  const table = (name: string, make: () => Table): Table => {
    if (!tables.has(name)) tables.set(name, make());
    return tables.get(name) as Table;
  };
  return {
    volatile: (name) => table(name, () => new LocalTable(monotonicMs)),
    durable: (name, recover) => table(name, () => durableTable(files, join(stateDir, name), recover)),
  };
}

function durableTable(files: EntryFiles, folder: string, recover: Recovery | undefined): Table {
  return new LocalTable(Date.now, files.load(folder, recover), {
    save: (key, entry) => files.save(folder, key, entry),
    isSaved: (key) => files.isSaved(folder, key),
  });
}

interface Disk {
  /** Stores an entry, or removes it when it is undefined. It must not reject. */
  save(key: string, entry: Entry | undefined): Promise<void>;
  isSaved(key: string): boolean;
}

/** A change takes effect in memory at once, whatever the disk does. */
class LocalTable implements Table {
  readonly #now: Clock;
  readonly #entries: Map<string, Entry>;
  readonly #disk: Disk | undefined;

  constructor(now: Clock, entries = new Map<string, Entry>(), disk?: Disk) {
    this.#now = now;
    this.#entries = entries;
    this.#disk = disk;
  }

  async put(key: string, value: string, lifetimeMs: number): Promise<void> {
    const entry: Entry = { version: 1, value, expires: this.#now() + lifetimeMs };
    this.#entries.set(key, entry);
    await this.#disk?.save(key, entry);
  }

  async swap(key: string, expected: string | undefined, value: string, lifetimeMs: number): Promise<boolean> {
    if (this.#live(key) !== expected) return false;
    await this.put(key, value, lifetimeMs);
    return true;
  }

  isSaved(key: string): boolean {
    return this.#disk?.isSaved(key) ?? true;
  }

  async get(key: string): Promise<string | undefined> {
    return this.#live(key);
  }

  #live(key: string): string | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expires > this.#now() ? entry.value : undefined;
  }

  async all(): Promise<Map<string, string>> {
    const now = this.#now();
    const live = new Map<string, string>();
    for (const [key, entry] of this.#entries) {
      if (entry.expires > now) live.set(key, entry.value);
      else void this.#delete(key);
    }
    return live;
  }

  async remove(key: string, value: string): Promise<boolean> {
    if (this.#entries.get(key)?.value !== value) return false;
    await this.#delete(key);
    return true;
  }

  async #delete(key: string): Promise<void> {
    this.#entries.delete(key);
    await this.#disk?.save(key, undefined);
  }
}
