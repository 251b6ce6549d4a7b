import { z } from "zod";
import { every } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import { parseEntry } from "../fleet/mirrored-table.ts";
import { PolledTable } from "../store/polled-table.ts";
import type { Store } from "../store/store.ts";
import { type KeyEntry, KeyFields, keyEntry } from "./auth-file.ts";

const StoredKey = z.object({ version: z.literal(1), name: z.string(), key: KeyFields });
/** Stands for a key of the auth file that an admin has removed, since a hub with Valkey does not write that file. */
const REMOVED = "removed";
const RESTORE_MS = 1000;

/** The changes to a hub's keys that are kept in Valkey, by each key's hash. */
export class StoredKeys extends PolledTable {
  /** Nothing undoes a removal, so one that Valkey no longer has was lost with its data. */
  readonly #removed = new Map<string, string>();

  constructor(store: Store, signal: AbortSignal) {
    super(store, "keys", signal);
    follow(this.entries, signal, (entries = new Map()) => {
      for (const [hash, text] of entries) if (text === REMOVED) this.#removed.set(hash, text);
    });
    every(RESTORE_MS, signal, () => {
      for (const hash of this.#removed.keys())
        if (!this.entries.get()?.has(hash)) this.put(hash, REMOVED).catch(() => {});
    });
  }

  /** From memory, with every removal that this process has seen. */
  known(): ReadonlyMap<string, string> {
    return new Map([...this.#removed, ...(this.entries.get() ?? [])]);
  }

  override async all(): Promise<Map<string, string>> {
    return new Map([...this.#removed, ...(await super.all())]);
  }

  add({ name, ...key }: KeyEntry): Promise<void> {
    return this.put(key.sha256, JSON.stringify({ version: 1, name, key }));
  }

  /** Removes a stored key, or shuts out one of the auth file. */
  async revoke({ sha256 }: KeyEntry): Promise<void> {
    const text = (await this.all()).get(sha256);
    await (text === undefined || text === REMOVED ? this.put(sha256, REMOVED) : this.remove(sha256, text));
  }
}

/** The auth file's keys with the stored changes applied. An entry that cannot be read grants nothing. */
export function withStoredKeys(
  fileKeys: KeyEntry[],
  stored: ReadonlyMap<string, string> = new Map(),
): KeyEntry[] {
  const added = [...stored.values()].flatMap((text) => {
    const { data } = StoredKey.safeParse(parseEntry(text));
    return data ? [keyEntry(data.name, data.key)] : [];
  });
  return [...fileKeys.filter(({ sha256 }) => !stored.has(sha256)), ...added];
}
