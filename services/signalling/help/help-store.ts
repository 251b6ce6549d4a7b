import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import { randomSecret } from "../../../protocol/access/secrets.ts";
import { Value } from "../../../util/async/value.ts";
import type { Clock } from "../../../util/clock.ts";
import { parseEntry } from "../../shared/fleet/mirrored-table.ts";
import type { Store, Table } from "../../shared/store/store.ts";
import { emptyRecord, type HelpEvent, HelpRecord, RecordDraft } from "./record.ts";

const LIFETIME_MS = 365 * 24 * 3600_000;
/** Each round of a race has a winner, so this many callers can race for one robot. */
const MAX_TRIES = 50;
/** The records are read when the revision has changed, and this often in case a writer died before changing it. */
const FULL_READ_EVERY = 10;
const REVISION_KEY = "revision";

export interface HelpStoreOptions {
  store: Store;
  /** The wall clock, which replicas share. */
  now: Clock;
  /** Adds to a change what must be stored with it. It may run several times for one change. */
  beforeWrite(robot: string, draft: RecordDraft): void;
  /** Called once for each event, on the replica that stored it. */
  onEvent(robot: string, event: HelpEvent): void;
}

/** Every robot's record. A change is a compare-and-set, so among replicas exactly one wins a race. */
export class HelpStore {
  /** Changes whenever the copy in memory does. */
  readonly changes = new Value(0);
  /** False until the store has answered, and while it does not. */
  current = false;
  readonly #options: HelpStoreOptions;
  readonly #table: Table;
  readonly #revisions: Table;
  readonly #copy = new Map<string, { text: string; record: HelpRecord }>();
  /** The robots written here since the present read began, whose copy is newer than that read. */
  readonly #written = new Set<string>();
  #revision: string | undefined;
  #refreshes = 0;
  #refreshing: Promise<boolean> | undefined;

  constructor(options: HelpStoreOptions) {
    this.#options = options;
    this.#table = options.store.durable("help");
    this.#revisions = options.store.volatile("help-revision");
  }

  robots(): string[] {
    return [...this.#copy.keys()];
  }

  /** From the copy. The same object is returned until the record changes. */
  get(robot: string): HelpRecord {
    return this.#copy.get(robot)?.record ?? NO_RECORD;
  }

  /** Brings the copy up to date. It resolves false if the store cannot be read. */
  refresh(): Promise<boolean> {
    this.#refreshing ??= this.#read()
      .then(
        () => true,
        () => false,
      )
      .then((current) => {
        this.#refreshing = undefined;
        this.current = current;
        return current;
      });
    return this.#refreshing;
  }

  /** Runs `change` on the stored record, again if another replica wrote first. If it throws, nothing is stored. */
  async update<T>(robot: string, change: (draft: RecordDraft) => T): Promise<T> {
    const { now, beforeWrite, onEvent } = this.#options;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const before = await this.#table.get(robot);
      const draft = new RecordDraft(parse(before), now());
      const result = change(draft);
      if (!draft.changed) return result;
      beforeWrite(robot, draft);
      const text = isDeepStrictEqual(draft.record, NO_RECORD) ? undefined : JSON.stringify(draft.record);
      const written = text
        ? await this.#table.swap(robot, before, text, LIFETIME_MS)
        : before === undefined || (await this.#table.remove(robot, before));
      if (!written) continue;
      // The store may have answered after a later write, so the copy takes what it holds now.
      const stored = (await this.#table.get(robot).catch(() => undefined)) ?? text;
      this.#written.add(robot);
      if (this.#keep(robot, stored)) this.changes.set(this.changes.get() + 1);
      await this.#revisions.put(REVISION_KEY, randomSecret(9), LIFETIME_MS).catch(() => {});
      for (const event of draft.events) onEvent(robot, event);
      return result;
    }
    throw new ConnectError("too many callers are changing this robot's requests: try again", Code.Aborted);
  }

  async #read(): Promise<void> {
    const revision = await this.#revisions.get(REVISION_KEY);
    if (this.#refreshes++ % FULL_READ_EVERY !== 0 && this.current && revision === this.#revision) return;
    this.#written.clear();
    const stored = await this.#table.all();
    let changed = false;
    for (const robot of new Set([...stored.keys(), ...this.#copy.keys()]))
      if (!this.#written.has(robot) && this.#keep(robot, stored.get(robot))) changed = true;
    this.#revision = revision;
    if (changed) this.changes.set(this.changes.get() + 1);
  }

  /** Returns whether that changed the copy. */
  #keep(robot: string, text: string | undefined): boolean {
    if (this.#copy.get(robot)?.text === text) return false;
    if (text === undefined) this.#copy.delete(robot);
    else this.#copy.set(robot, { text, record: parse(text) });
    return true;
  }
}

const NO_RECORD = emptyRecord();

/** A damaged record counts as empty: the robot repeats its asks, and the rules raise theirs again. */
function parse(text: string | undefined): HelpRecord {
  return HelpRecord.safeParse(parseEntry(text)).data ?? NO_RECORD;
}
