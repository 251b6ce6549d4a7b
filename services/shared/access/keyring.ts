import { statSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { isExpired } from "../../../protocol/access/tokens.ts";
import { type Session, SessionSchema } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { ROLES } from "../../../protocol/permit/gate.ts";
import { after, every, onAbort } from "../../../util/async/lifetime.ts";
import { Value } from "../../../util/async/value.ts";
import { onFileChange } from "../../../util/files.ts";
import type { Log } from "../../../util/log.ts";
import {
  type AuthSettings,
  authFilePath,
  hasExpired,
  hashKey,
  type KeyEntry,
  keyIdOf,
  readAuthFile,
} from "./auth-file.ts";
import { isLarge, readInWorker } from "./large-auth-file.ts";
import { isReservedName, taggedName } from "./names.ts";
import { stillGrants } from "./oidc-grants.ts";
import type { OidcSettings } from "./oidc-settings.ts";
import { type StoredKeys, withStoredKeys } from "./stored-keys.ts";

/** An editor empties or moves the file for a moment as it saves, so a key is gone only once the file has settled. */
const SETTLE_MS = 250;
const EXPIRY_CHECK_MS = 1000;

interface KeyringOptions {
  /** Without it, an unreadable file is an error. With it, no key works until the file is mended. */
  startAnyway?: boolean;
  /** On a hub with Valkey. */
  stored?: StoredKeys;
}

/**
 * The keys and the provider's groups as they are now, in memory, so that a stop waits for no store.
 * A file that turns unreadable leaves the last good ones in force.
 */
export class Keyring {
  /** The id of every key that has not expired. */
  readonly ids = new Value(new Set<string>());
  /** The auth file when it had last settled. Undefined while it has never been readable. */
  readonly file = new Value<(AuthSettings & { changedMs: number }) | undefined>(undefined);
  readonly stored: StoredKeys | undefined;
  readonly #path: string;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  #stamp: string;
  #settledStamp: string | undefined;
  /** While a thread reads a large file. The earlier keys are in force meanwhile. */
  #reading: Promise<void> | undefined;
  /** The settled file's keys, and those of any newer text. */
  #fileKeys: KeyEntry[] = [];
  /** Expired keys stay in these, since their sessions may stop a robot for a while. */
  #byHash = new Map<string, KeyEntry>();
  #byId = new Map<string, KeyEntry>();
  #nextExpiryMs = Number.POSITIVE_INFINITY;

  constructor(stateDir: string, log: Log, signal: AbortSignal, { startAnyway, stored }: KeyringOptions = {}) {
    this.stored = stored;
    this.#path = authFilePath(stateDir);
    this.#log = log;
    this.#stamp = this.#stampNow();
    this.#signal = signal;
    try {
      this.#settle(readAuthFile(this.#path));
    } catch (error) {
      if (!startAnyway) throw error;
      log.error(`no key works until this is mended: ${(error as Error).message}`);
    }
    onFileChange(this.#path, signal, () => this.#reload());
    if (stored)
      onAbort(
        signal,
        stored.entries.subscribe(() => this.#index()),
      );
    every(EXPIRY_CHECK_MS, signal, () => Date.now() >= this.#nextExpiryMs && this.#index());
  }

  get oidc(): OidcSettings | undefined {
    return this.file.get()?.oidc;
  }

  /** False until Valkey has first answered. Until then it is unknown which keys were made or removed there. */
  get complete(): boolean {
    return !this.stored || this.stored.entries.get() !== undefined;
  }

  /** Learns of a key that was made a moment ago, in the file or by another replica. Throws if the stored keys have never been read. */
  async catchUp(): Promise<void> {
    this.#reload();
    // The read that is under way may have begun before the change, but the one after it has not.
    await this.#reading;
    await this.#reading;
    await this.stored?.refresh();
    if (!this.complete) throw new ConnectError("the hub cannot read its keys from Valkey", Code.Unavailable);
  }

  /** The auth file as it is now. It is parsed only if it has changed, and throws if it has a mistake. */
  async readFile(): Promise<AuthSettings> {
    const settled = this.#stampNow() === this.#settledStamp && this.file.get();
    return settled || (isLarge(this.#path) ? readInWorker(this.#path) : readAuthFile(this.#path));
  }

  /** Takes what this process has just written to the auth file, with no wait for it to settle. */
  adopt(settings: AuthSettings): void {
    this.#stamp = this.#stampNow();
    this.#settle(settings);
  }

  /** What the key grants, as a session that has no id of its own yet. It may have expired. After a miss, `catchUp` and ask again. */
  find(key: string): Session | undefined {
    // A key that was added a moment ago must work, since a bridge does not try a refused one again.
    if (!this.#byHash.has(hashKey(key))) this.#reload();
    const entry = this.#byHash.get(hashKey(key));
    if (!entry) return undefined;
    const { name, role, robots, scopes, max_speed: maxSpeed, expires } = entry;
    const id = keyIdOf(entry);
    return create(SessionSchema, {
      id,
      name: role !== "robot" && isReservedName(name) ? taggedName(name, id) : name,
      role: ROLES[role],
      robots,
      scopes,
      maxSpeed,
      origin: { case: "keyId", value: id },
      expireTime: expires === undefined ? undefined : timestampFromMs(Date.parse(expires)),
    });
  }

  /** The key that a session was made from. */
  keyOf({ origin }: Pick<Session, "origin">): KeyEntry | undefined {
    if (origin.case !== "keyId") return undefined;
    if (!this.#byId.has(origin.value)) this.#reload();
    return this.#byId.get(origin.value);
  }

  names(): string[] {
    return [...this.#byId.values()].map(({ name }) => name);
  }

  /** False for a session that has expired, or whose key or group has been removed or changed. */
  backs(session: Session): boolean {
    if (isExpired(session)) return false;
    if (session.origin.case === "userId") return stillGrants(this.oidc, session);
    return session.origin.case !== "keyId" || this.keyOf(session) !== undefined;
  }

  #reload(): void {
    const stamp = this.#stampNow();
    if (stamp === this.#stamp || this.#reading) return;
    this.#stamp = stamp;
    const take = (settings: AuthSettings): void => {
      if (this.#stamp !== stamp) return;
      this.#fileKeys = [...this.#fileKeys, ...settings.keys];
      this.#index();
      after(SETTLE_MS, this.#signal, () =>
        this.#stampNow() === stamp ? this.#settle(settings) : this.#reload(),
      );
    };
    const warn = (error: unknown): void =>
      this.#log.error(`the earlier keys stay in force until this is mended: ${(error as Error).message}`);
    try {
      if (!isLarge(this.#path)) return take(readAuthFile(this.#path));
      this.#reading = readInWorker(this.#path)
        .then(take, warn)
        .finally(() => {
          this.#reading = undefined;
          if (!this.#signal.aborted) this.#reload();
        });
    } catch (error) {
      warn(error);
    }
  }

  #stampNow(): string {
    try {
      const { ino, size, ctimeMs } = statSync(this.#path);
      return `${ino} ${size} ${ctimeMs}`;
    } catch (error) {
      return String(error);
    }
  }

  #settle(settings: AuthSettings): void {
    this.#settledStamp = this.#stamp;
    this.#fileKeys = settings.keys;
    const changedMs = statSync(this.#path, { throwIfNoEntry: false })?.ctimeMs ?? Date.now();
    this.file.set({ ...settings, changedMs });
    this.#index();
  }

  #index(): void {
    const keys = withStoredKeys(this.#fileKeys, this.stored?.known());
    this.#byHash = new Map(keys.map((key) => [key.sha256, key]));
    this.#byId = new Map(keys.map((key) => [keyIdOf(key), key]));
    const live = [...this.#byId].filter(([, key]) => !hasExpired(key));
    this.#nextExpiryMs = Math.min(...live.flatMap(([, { expires }]) => (expires ? Date.parse(expires) : [])));
    this.ids.set(new Set(live.map(([id]) => id)));
  }
}
