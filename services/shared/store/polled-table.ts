import { randomSecret } from "../../../protocol/access/secrets.ts";
import { every, unlessAborted } from "../../../util/async/lifetime.ts";
import { Value } from "../../../util/async/value.ts";
import { monotonicMs } from "../../../util/clock.ts";
import type { Store, Table } from "./store.ts";

const POLL_MS = 500;
/** Covers a writer that died between its change and its new revision. */
const FULL_READ_MS = 10_000;
/** How long a caller waits for the store before it goes on with the copy. */
const STORE_WAIT_MS = 400;
/** The store has no entry without a lifetime. */
const CENTURY_MS = 100 * 365 * 24 * 3600_000;

/**
 * A stored table that seldom changes, with a copy in memory that answers while the store is down. A change resolves
 * only once the store has it. Each poll reads one revision, so its cost does not grow with the table.
 */
export class PolledTable {
  /** Undefined until the store has first answered. */
  readonly entries = new Value<ReadonlyMap<string, string> | undefined>(undefined);
  readonly #name: string;
  readonly #table: Table;
  readonly #revisions: Table;
  #read: { revision: string | undefined; atMs: number } | undefined;
  /** Reads run one at a time, so that an old one never undoes a newer one. */
  #lastRead = Promise.resolve(false);
  #nextRead: Promise<boolean> | undefined;

  constructor(store: Store, name: string, signal: AbortSignal) {
    this.#name = name;
    this.#table = store.durable(name);
    this.#revisions = store.volatile("revisions");
    void this.#queueRead();
    every(POLL_MS, signal, () => void this.#queueRead());
  }

  /** Brings the copy up to date. Resolves false if the store could not be read in time. */
  refresh(): Promise<boolean> {
    return unlessAborted(this.#queueRead(), AbortSignal.timeout(STORE_WAIT_MS)).catch(() => false);
  }

  /** From the store itself. It rejects while the store is down. */
  all(): Promise<Map<string, string>> {
    return this.#table.all();
  }

  async put(key: string, value: string, lifetimeMs = CENTURY_MS): Promise<void> {
    await this.#table.put(key, value, lifetimeMs);
    await this.#announce();
  }

  async remove(key: string, value: string): Promise<void> {
    await this.#table.remove(key, value);
    await this.#announce();
  }

  async #announce(): Promise<void> {
    // The change is stored, and the next full read finds it without this.
    await this.#revisions.put(this.#name, randomSecret(9), CENTURY_MS).catch(() => {});
    await this.refresh();
  }

  #queueRead(): Promise<boolean> {
    this.#nextRead ??= this.#lastRead.then(() => {
      this.#nextRead = undefined;
      return this.#readIfChanged().then(
        () => true,
        () => false,
      );
    });
    this.#lastRead = this.#nextRead;
    return this.#nextRead;
  }

  async #readIfChanged(): Promise<void> {
    const revision = await this.#revisions.get(this.#name);
    const atMs = monotonicMs();
    if (this.#read && this.#read.revision === revision && atMs - this.#read.atMs < FULL_READ_MS) return;
    const all = await this.#table.all();
    this.#read = { revision, atMs };
    const known = this.entries.get();
    if (known?.size !== all.size || [...all].some(([key, value]) => known.get(key) !== value))
      this.entries.set(all);
  }
}
