import { create } from "@bufbuild/protobuf";
import { Value } from "../async/value.ts";
import { type Session, SessionSchema } from "../gen/reins/v1/session_pb.ts";
import type { Log } from "../log/log.ts";
import { ROLES } from "../permit/gate.ts";
import { onFileChange } from "../state/file.ts";
import { authFilePath, hashKey, type KeyEntry, readKeys } from "./auth-file.ts";
import { isExpired } from "./tokens.ts";

/** The auth file as it is now. A file that turns unreadable leaves the last good keys in force. */
export class Keyring {
  /** The id of every key. It covers all that the key grants, so any change to a key ends its sessions. */
  readonly ids = new Value(new Set<string>());
  readonly #path: string;
  #byHash = new Map<string, KeyEntry>();

  constructor(stateDir: string, log: Log, signal: AbortSignal) {
    this.#path = authFilePath(stateDir);
    this.#load();
    onFileChange(this.#path, signal, () => {
      try {
        this.#load();
      } catch (error) {
        log.error(`the earlier keys stay in force until this is mended: ${(error as Error).message}`);
      }
    });
  }

  /** What the key grants, as a session that has no id of its own yet. */
  find(key: string): Session | undefined {
    const entry = this.#byHash.get(hashKey(key));
    if (!entry) return undefined;
    const { name, role, robots, scopes } = entry;
    const id = idOf(entry);
    return create(SessionSchema, {
      id,
      name,
      role: ROLES[role],
      robots,
      scopes,
      origin: { case: "keyId", value: id },
    });
  }

  /** False for a session that has expired, or whose key has been removed or changed. */
  backs(session: Session): boolean {
    return (
      !isExpired(session) && (session.origin.case !== "keyId" || this.ids.get().has(session.origin.value))
    );
  }

  #load(): void {
    const entries = readKeys(this.#path);
    this.#byHash = new Map(entries.map((entry) => [entry.sha256, entry]));
    this.ids.set(new Set(entries.map(idOf)));
  }
}

function idOf({ name, role, robots, scopes, sha256 }: KeyEntry): string {
  return hashKey(JSON.stringify([name, role, robots, scopes, sha256])).slice(0, 24);
}
