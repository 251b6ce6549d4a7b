/** A hub's keys for "reins key": those in its auth file, and those in its Valkey if that is named. */
import {
  authFilePath,
  type KeyEntry,
  keyFacts,
  readKeys,
  removeKey,
} from "../services/shared/access/auth-file.ts";
import { StoredKeys, withStoredKeys } from "../services/shared/access/stored-keys.ts";
import { auditJournals } from "../services/shared/audit-journal.ts";
import { auditLine } from "../util/audit-log.ts";
import { withValkey } from "./valkey.ts";

export async function listKeys(state: string, valkey: string | undefined): Promise<KeyEntry[]> {
  const stored = valkey
    ? await withValkey(valkey, state, (store, signal) => new StoredKeys(store, signal).all())
    : undefined;
  return withStoredKeys(readKeys(authFilePath(state)), stored);
}

/** The auth file comes first, so that its keys can be removed while Valkey is down. */
export async function removeKeyNamed(name: string, state: string, valkey: string | undefined): Promise<void> {
  const path = authFilePath(state);
  if (!valkey) return removeKey(path, name);
  const inFile = readKeys(path).some((key) => key.name === name);
  if (inFile) removeKey(path, name);
  await withValkey(valkey, state, async (store, signal) => {
    const stored = new StoredKeys(store, signal);
    const all = await stored.all().catch((error: Error) => {
      if (!inFile) throw error;
      throw new Error(
        `the key is removed from ${path}, but Valkey may hold another of that name: ${error.message}`,
      );
    });
    const named = withStoredKeys([], all).filter((key) => key.name === name);
    if (!inFile && named.length === 0) throw new Error(`the hub has no key named ${JSON.stringify(name)}`);
    for (const key of named) {
      await stored.revoke(key);
      await auditJournals(store).admin.append([
        auditLine("key_remove", { ...keyFacts(key), by: "reins key" }),
      ]);
    }
  });
}
