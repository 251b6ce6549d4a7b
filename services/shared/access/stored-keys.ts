import { z } from "zod";
import { parseEntry } from "../fleet/mirrored-table.ts";
import { PolledTable } from "../store/polled-table.ts";
import type { Store } from "../store/store.ts";
import { type KeyEntry, KeyFields, keyEntry } from "./auth-file.ts";

const StoredKey = z.object({ version: z.literal(1), name: z.string(), key: KeyFields });
/** Stands for a key of the auth file that an admin has removed, since a hub with Valkey does not write that file. */
const REMOVED = "removed";

/** The changes to a hub's keys that are kept in Valkey, by each key's hash. */
export class StoredKeys extends PolledTable {
  constructor(store: Store, signal: AbortSignal) {
    super(store, "keys", signal);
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
