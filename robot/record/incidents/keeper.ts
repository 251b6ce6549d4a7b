import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { Incident_State } from "../../../protocol/gen/reins/v1/incident_pb.ts";
import { MAX_NOTE_LENGTH } from "../../../protocol/incidents/limits.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { after, every, within } from "../../../util/async/lifetime.ts";
import type { Audit } from "../../../util/audit-log.ts";
import { isDiskFull } from "../../../util/files.ts";
import type { Log } from "../../../util/log.ts";
import type { IncidentStore, Mark, Marked } from "../../bridge/incidents/types.ts";
import type { BlackBox } from "../black-box.ts";
import { eventTopic } from "../schemas.ts";
import type { Catalogue, IncidentEntry } from "./catalogue.ts";
import { saveIncident } from "./save.ts";

const MAX_KEPT = 100;
/** Incidents without a file stay in the list, so that a loss can be seen. */
const MAX_GONE = 50;
/** Further marks are counted, and are in the incident's file. */
const MAX_LISTED_MARKS = 20;
/** A mark this long after an incident's first starts another, so that marks which never stop still give files. */
const MAX_MARKED_MS = 600_000;
const RETRY_MS = 5000;

const MARK = eventTopic("mark");
const STATES = {
  recording: Incident_State.RECORDING,
  saving: Incident_State.SAVING,
  kept: Incident_State.KEPT,
  gone: Incident_State.GONE,
};

export interface KeeperOptions {
  beforeMs: number;
  afterMs: number;
  /** The budget for all kept files together. */
  maxBytes: number;
  /** The names of the cameras that are recorded. */
  cameras(): string[];
  log: Log;
  audit: Audit;
}

/** The number of the oldest black box file that an incident still needs. */
export function firstNeededFile({ entries }: Catalogue): number {
  const unsaved = entries.filter(({ state }) => state === "recording" || state === "saving");
  return Math.min(...unsaved.map(({ firstFile }) => firstFile));
}

/**
 * Keeps the time around each mark. An incident is "recording" until the time after its last mark has passed, "saving"
 * until that span of the black box is in a file of its own, "kept" until the budget needs its room, and then "gone".
 * Each step is saved, so the next run goes on from it.
 */
export class IncidentKeeper implements IncidentStore {
  readonly #box: BlackBox;
  readonly #catalogue: Catalogue;
  readonly #options: KeeperOptions;
  readonly #life = new AbortController();
  /** The timer of each incident that is recording. */
  readonly #timers = new Map<IncidentEntry, AbortController>();
  /** Why an incident that is saving has no file yet. */
  #obstacle = "";
  #saving: Promise<void> | undefined;

  constructor(box: BlackBox, catalogue: Catalogue, options: KeeperOptions) {
    this.#box = box;
    this.#catalogue = catalogue;
    this.#options = options;
    for (const entry of catalogue.entries.filter(({ state }) => state === "recording")) {
      addNote(entry, "Reins stopped or restarted during it, and recorded nothing while it was down.");
      const leftMs = Math.min(entry.endMs - Date.now(), options.afterMs);
      if (leftMs > 0) this.#endAfter(entry, leftMs);
      else entry.state = "saving";
    }
    every(RETRY_MS, this.#life.signal, () => this.#saveWaiting());
    this.#saveWaiting();
  }

  async mark({ cause, by = "", note = "" }: Mark): Promise<Marked> {
    const { afterMs, audit } = this.#options;
    const mark = { timeMs: Date.now(), cause, by, note: note.slice(0, MAX_NOTE_LENGTH).toWellFormed() };
    const entry = this.#joinable(mark.timeMs) ?? this.#begin(mark.timeMs);
    if (entry.markCount++ < MAX_LISTED_MARKS) entry.marks.push(mark);
    entry.endMs = mark.timeMs + afterMs;
    this.#endAfter(entry, afterMs);
    this.#box.write(
      MARK,
      Buffer.from(JSON.stringify({ incident: entry.id, cause, by, note: mark.note })),
      true,
    );
    audit("incident", { action: "mark", id: entry.id, cause, name: by });
    await this.#catalogue.save();
    return { id: entry.id, problem: this.#catalogue.problem || this.#box.warning };
  }

  list(): ReturnType<IncidentStore["list"]> {
    const { beforeMs, afterMs, maxBytes, cameras } = this.#options;
    const pendingNotes = {
      recording: [this.#catalogue.problem, this.#box.warning],
      saving: [this.#catalogue.problem, this.#obstacle],
      kept: [],
      gone: [],
    };
    return {
      offer: { beforeS: beforeMs / 1000, afterS: afterMs / 1000 },
      cameras: cameras(),
      usedBytes: BigInt(this.#usedBytes()),
      budgetBytes: BigInt(Math.floor(maxBytes)),
      incidents: this.#catalogue.entries.toReversed().map((entry) => ({
        id: entry.id,
        state: STATES[entry.state],
        marks: entry.marks.map(({ timeMs, ...mark }) => ({ ...mark, time: timestampFromMs(timeMs) })),
        markCount: entry.markCount,
        startTime: timestampFromMs(Math.round(entry.startMs)),
        endTime: timestampFromMs(Math.round(entry.endMs)),
        bytes: BigInt(entry.bytes),
        notes: [...entry.notes, ...pendingNotes[entry.state].filter(Boolean)],
      })),
    };
  }

  pathOf(id: string): string {
    const entry = this.#catalogue.entries.find((each) => each.id === id);
    if (!entry) throw new ConnectError(`the robot has no incident ${JSON.stringify(id)}`, Code.NotFound);
    const path = this.#catalogue.pathOf(id);
    if (entry.state === "kept" && !existsSync(path)) this.#drop(entry, "Its file was removed on the robot.");
    if (entry.state === "kept") return path;
    if (entry.state === "gone")
      throw new ConnectError(`incident ${id} is gone. ${entry.notes.at(-1)}`, Code.NotFound);
    throw new ConnectError(
      `incident ${id} is still ${entry.state}: ask again later`,
      Code.FailedPrecondition,
    );
  }

  /** What is unfinished stays so, for the next run. */
  async close(): Promise<void> {
    this.#life.abort();
    await this.#saving;
    await this.#catalogue.save();
  }

  #joinable(nowMs: number): IncidentEntry | undefined {
    const last = this.#catalogue.entries.at(-1);
    const sinceFirstMs = Math.abs(nowMs - (last?.marks[0]?.timeMs ?? Infinity));
    return last?.state === "recording" && sinceFirstMs < MAX_MARKED_MS ? last : undefined;
  }

  #begin(nowMs: number): IncidentEntry {
    const startMs = nowMs - this.#options.beforeMs;
    const { files } = this.#box;
    // One file more gives the last values of topics that seldom change.
    const firstInSpan = files.findIndex(({ writtenMs }) => writtenMs >= startMs);
    const first = files[Math.max((firstInSpan < 0 ? files.length - 1 : firstInSpan) - 1, 0)];
    const entry: IncidentEntry = {
      id: `${new Date(nowMs).toISOString().replace(/[-:]|\.\d+/g, "")}-${randomBytes(2).toString("hex")}`,
      state: "recording",
      marks: [],
      markCount: 0,
      startMs,
      endMs: nowMs,
      firstFile: first?.number ?? 1,
      bytes: 0,
      notes: [],
    };
    this.#catalogue.entries.push(entry);
    this.#keepWithinBudget();
    return entry;
  }

  #endAfter(entry: IncidentEntry, delayMs: number): void {
    this.#timers.get(entry)?.abort();
    const timer = within(this.#life.signal);
    this.#timers.set(entry, timer);
    after(delayMs, timer.signal, async () => {
      timer.abort();
      this.#timers.delete(entry);
      if (entry.state !== "recording") return;
      // The wall clock may have been set since the mark, so the span covers both readings of it.
      const nowMs = Date.now();
      entry.startMs = Math.min(entry.startMs, nowMs - (entry.endMs - entry.startMs));
      entry.endMs = Math.max(entry.endMs, nowMs);
      entry.state = "saving";
      this.#saveWaiting();
    });
  }

  #saveWaiting(): void {
    const saveAll = async (): Promise<void> => {
      for (;;) {
        const entry = this.#catalogue.entries.find(({ state }) => state === "saving");
        if (!entry || !(await this.#save(entry))) break;
      }
      if (this.#catalogue.problem) await this.#catalogue.save();
    };
    this.#saving ??= saveAll().finally(() => (this.#saving = undefined));
  }

  /** Resolves with whether the incident is no longer saving. */
  async #save(entry: IncidentEntry): Promise<boolean> {
    const { maxBytes, log } = this.#options;
    const { signal } = this.#life;
    if (entry.lastFile === undefined) {
      await this.#box.flushed();
      if (this.#box.warning) addNote(entry, "The black box could not write its last part.");
      entry.lastFile = this.#box.files.at(-1)?.number ?? entry.firstFile;
      await this.#catalogue.save();
    }
    const path = this.#catalogue.pathOf(entry.id);
    try {
      signal.throwIfAborted();
      await saveIncident(entry, { files: this.#box.files, path, maxBytes, signal });
    } catch (error) {
      if (signal.aborted) return false;
      if (!this.#obstacle) log.error(`cannot save incident ${entry.id} yet: ${reasonOf(error)}`);
      const cause = isDiskFull(error) ? "the disk is full" : "its file cannot be written";
      this.#obstacle = `It waits in the black box, because ${cause}.`;
      return false;
    }
    this.#obstacle = "";
    if (entry.state === "kept") log.info(`incident ${entry.id} is kept as ${path}`);
    if (entry.notes.length > 0) log.warn(`incident ${entry.id}: ${entry.notes.join(" ")}`);
    this.#keepWithinBudget();
    await this.#catalogue.save();
    return true;
  }

  #usedBytes(): number {
    return this.#catalogue.entries.reduce((sum, { state, bytes }) => sum + (state === "kept" ? bytes : 0), 0);
  }

  #keepWithinBudget(): void {
    const catalogue = this.#catalogue;
    const present = catalogue.entries.filter(({ state }) => state !== "gone");
    while (present.length > MAX_KEPT || this.#usedBytes() > this.#options.maxBytes)
      this.#drop(present.shift() as IncidentEntry, "It was deleted to make room for a newer incident.");
    const forgotten = catalogue.entries.filter(({ state }) => state === "gone").slice(0, -MAX_GONE);
    catalogue.entries = catalogue.entries.filter((entry) => !forgotten.includes(entry));
  }

  #drop(entry: IncidentEntry, why: string): void {
    const { log, audit } = this.#options;
    entry.state = "gone";
    entry.notes.push(why);
    log.warn(`incident ${entry.id} is gone. ${why}`);
    audit("incident", { action: "drop", id: entry.id, reason: why });
    const path = this.#catalogue.pathOf(entry.id);
    void this.#catalogue
      .save()
      .then(() => rm(path, { force: true }))
      .catch((error) => log.error(`cannot delete ${path}: ${reasonOf(error)}`));
  }
}

function addNote({ notes }: IncidentEntry, note: string): void {
  if (!notes.includes(note)) notes.push(note);
}
