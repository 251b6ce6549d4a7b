import { Code, ConnectError } from "@connectrpc/connect";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { every } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import { lockFileAsync } from "../../../util/file-lock.ts";
import {
  authFilePath,
  changedFile,
  type KeyChange,
  type KeyEntry,
  keyFacts,
  keyIdOf,
  nameTaken,
} from "../../shared/access/auth-file.ts";
import { changedInWorker, isLarge } from "../../shared/access/large-auth-file.ts";
import { type StoredKeys, withStoredKeys } from "../../shared/access/stored-keys.ts";
import { parseEntry } from "../../shared/fleet/mirrored-table.ts";
import type { ServiceContext } from "../../shared/service.ts";
import type { Table } from "../../shared/store/store.ts";

const RETRY_MS = 2000;
const CENTURY_MS = 100 * 365 * 24 * 3600_000;

const Facts = z.record(z.string(), z.union([z.string(), z.number()]));
/** When the file had last changed, and by each key's id what the audit log says of it. */
const AuditedFile = z
  .object({ changedMs: z.number(), keys: z.record(z.string(), Facts) })
  .catch({ changedMs: 0, keys: {} });

/** Who made a change, as facts for the audit log. */
export type Author = { by: string; source?: string };

const FILE_AUTHOR: Author = { by: "auth.yaml" };

/**
 * Changes a hub's keys, and audits every change. A hub with Valkey keeps them there, since its auth file may be a
 * read-only copy for each replica. Any other hub writes its auth file.
 */
export class KeyEditor {
  readonly #context: ServiceContext;
  readonly #path: string;
  /** The auth file's keys when they were last audited, so that edits made while the hub was down are seen too. */
  readonly #audited: Table;
  #lastTask: Promise<unknown> = Promise.resolve();
  #auditIsDue = false;

  constructor(context: ServiceContext) {
    const { stateDir, store, keyring, signal } = context;
    this.#context = context;
    this.#path = authFilePath(stateDir);
    this.#audited = store.durable("audited-keys");
    follow(keyring.file, signal, () => this.#auditEdits());
    every(RETRY_MS, signal, () => this.#auditIsDue && this.#auditEdits());
  }

  async list(): Promise<KeyEntry[]> {
    const { keyring } = this.#context;
    return withStoredKeys(keyring.file.get()?.keys ?? [], await keyring.stored?.all());
  }

  /** `decide` gets the present keys, and throws a ConnectError to refuse. */
  change(author: Author, decide: (keys: KeyEntry[]) => KeyChange): Promise<void> {
    const { stored } = this.#context.keyring;
    return this.#inTurn(() =>
      stored ? this.#changeStored(stored, author, decide) : this.#changeFile(author, decide),
    );
  }

  /** For an invite in the state folder, which is then writable. Keys in Valkey that the change removes go first. */
  changeFile(author: Author, decide: (keys: KeyEntry[]) => KeyChange): Promise<void> {
    const { stored } = this.#context.keyring;
    return this.#inTurn(async () => {
      const { remove = [] } = decide(withStoredKeys([], stored?.entries.get()));
      if (stored && remove.length > 0) await this.#changeStored(stored, author, () => ({ remove }));
      await this.#changeFile(author, decide);
    });
  }

  async #changeStored(stored: StoredKeys, author: Author, decide: (keys: KeyEntry[]) => KeyChange) {
    const { add, remove = [] } = decide(await this.list());
    if (add) {
      await stored.add(add);
      // Another replica may have taken the name meanwhile.
      const expected = new Set([add, ...remove].map(({ sha256 }) => sha256));
      if ((await this.list()).some(({ name, sha256 }) => name === add.name && !expected.has(sha256))) {
        await stored.revoke(add);
        throw new ConnectError(nameTaken(add.name), Code.AlreadyExists);
      }
      this.#context.audit("key_add", { ...keyFacts(add), ...author });
    }
    for (const key of remove) {
      await stored.revoke(key);
      this.#context.audit("key_remove", { ...keyFacts(key), ...author });
    }
  }

  async #changeFile(author: Author, decide: (keys: KeyEntry[]) => KeyChange): Promise<void> {
    const change = await this.#writeFile(decide).catch((error: Error) => {
      if (error instanceof ConnectError) throw error;
      throw new ConnectError(
        `the hub cannot change its auth file: ${error.message}`,
        Code.FailedPrecondition,
      );
    });
    // The change stands even if Valkey is down. It is then audited later, as an edit of the file.
    await this.#auditFile(author, change).catch(() => {});
  }

  async #writeFile(decide: (keys: KeyEntry[]) => KeyChange): Promise<KeyChange> {
    const { keyring } = this.#context;
    const path = this.#path;
    using _lock = await lockFileAsync(path);
    const { keys } = await keyring.readFile();
    const change = decide(keys);
    const { text, settings } = isLarge(path)
      ? await changedInWorker(path, change)
      : changedFile(path, () => change);
    await writeFileAtomic(path, text, { mode: 0o600 });
    keyring.adopt(settings);
    return change;
  }

  /** For "reins key" and editors. A store that cannot be read is tried again. */
  #auditEdits(): void {
    this.#auditIsDue = false;
    this.#inTurn(() => this.#auditFile(FILE_AUTHOR, {})).catch(() => {
      this.#auditIsDue = true;
    });
  }

  /** Audits how the file differs from the last time. What `change` holds is the author's. */
  async #auditFile(author: Author, { add, remove = [] }: KeyChange): Promise<void> {
    const { keyring, sharedStore } = this.#context;
    const { keys: before, ...audited } = AuditedFile.parse(parseEntry(await this.#audited.get("file")));
    const file = keyring.file.get();
    // A replica's copy of the file may lag behind the one that another has audited.
    if (!file || (sharedStore && file.changedMs < audited.changedMs)) return;
    const now = Object.fromEntries(file.keys.map((key) => [keyIdOf(key), keyFacts(key)]));
    const removed = Object.keys(before).filter((id) => !now[id]);
    const added = Object.keys(now).filter((id) => !before[id]);
    const authored = new Set([...remove, ...(add ? [add] : [])].map(keyIdOf));
    const authorOf = (id: string): Author => (authored.has(id) ? author : FILE_AUTHOR);
    for (const id of removed) this.#context.audit("key_remove", { ...before[id], ...authorOf(id) });
    for (const id of added) this.#context.audit("key_add", { ...now[id], ...authorOf(id) });
    if (removed.length + added.length === 0) return;
    await this.#audited.put("file", JSON.stringify({ changedMs: file.changedMs, keys: now }), CENTURY_MS);
  }

  #inTurn(task: () => Promise<void>): Promise<void> {
    const result = this.#lastTask.then(task);
    this.#lastTask = result.catch(() => {});
    return result;
  }
}
