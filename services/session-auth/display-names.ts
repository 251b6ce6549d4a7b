import { hash } from "node:crypto";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import { foldName, isReservedName, taggedName } from "../shared/access/names.ts";
import type { ServiceContext } from "../shared/service.ts";
import type { Table } from "../shared/store/store.ts";

/** Imitates a tag, or mixes alphabets that have letters which look the same. */
const MISLEADING = /#|^(?=.*\p{Script=Latin}).*[\p{Script=Cyrillic}\p{Script=Greek}]/u;

type Context = Pick<ServiceContext, "keyring" | "store">;

/**
 * Gives each session that has no key a name that nobody else has. It is the session's name from then on, so every
 * screen, log and recording tells namesakes apart with no code of its own.
 */
export class DisplayNames {
  readonly #keyring: Context["keyring"];
  /** By a name's hash, the id of the last session that got it without a tag. */
  readonly #owners: Table;
  /** The names of the sign-ins that are under way here. */
  readonly #claiming = new Set<string>();

  constructor({ keyring, store }: Context) {
    this.#keyring = keyring;
    this.#owners = store.durable("session-names");
  }

  /** Sets the session's name and stores the session. A name is free again once its session is no longer in `live`. */
  async assign(session: Session, live: Table, lifetimeMs: number, save: () => Promise<void>): Promise<void> {
    const folded = foldName(session.name);
    const key = hash("sha256", folded);
    const contested = this.#claiming.has(key) || this.#isForbidden(session, folded);
    if (!contested) this.#claiming.add(key);
    try {
      const owner = contested ? undefined : await this.#owners.get(key);
      const taken = contested || (owner !== undefined && (await live.get(owner)) !== undefined);
      if (taken) session.name = taggedName(session.name, session.id);
      await Promise.all([save(), taken || this.#owners.put(key, session.id, lifetimeMs)]);
    } finally {
      if (!contested) this.#claiming.delete(key);
    }
  }

  /** Drops what has expired. */
  async sweep(): Promise<void> {
    await this.#owners.all();
  }

  #isForbidden({ robots }: Session, folded: string): boolean {
    if (folded === "" || isReservedName(folded) || MISLEADING.test(folded)) return true;
    return [...robots, ...this.#keyring.names()].some((name) => foldName(name) === folded);
  }
}
