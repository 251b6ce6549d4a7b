import { mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { isDiskFull, readJson, saveJson } from "../../../util/files.ts";
import type { Log } from "../../../util/log.ts";

/** The file is kept this much larger than its text, so that further marks can be saved on a full disk. */
const SPARE_BYTES = 16_384;
const FILE_ENDING = /^-(\d{8}T\d{6}Z-[0-9a-f]{4})\.mcap(\.part)?$/;

const ENTRY = z.object({
  id: z.string().regex(/^[\w-]+$/),
  state: z.enum(["recording", "saving", "kept", "gone"]),
  marks: z.array(z.object({ timeMs: z.number(), cause: z.string(), by: z.string(), note: z.string() })),
  markCount: z.number(),
  startMs: z.number(),
  endMs: z.number(),
  /** The numbers of the black box's files that hold it. The last is known once its time is over. */
  firstFile: z.number(),
  lastFile: z.number().optional(),
  bytes: z.number(),
  notes: z.array(z.string()),
});
const FILE = z.object({ version: z.literal(1), incidents: z.array(ENTRY) });

export type IncidentEntry = z.infer<typeof ENTRY>;

/** The list of one robot's incidents, in NAME.json beside their files. */
export class Catalogue {
  /** Oldest first. */
  entries: IncidentEntry[] = [];
  /** Why the disk does not have the list as it is now. Empty when it does. */
  problem = "";
  readonly folder: string;
  readonly #name: string;
  readonly #log: Log;
  #saved: Promise<void> = Promise.resolve();
  #saveWaits = false;

  private constructor(folder: string, name: string, log: Log) {
    this.folder = folder;
    this.#name = name;
    this.#log = log;
  }

  /** A list that cannot be read is set aside, and the files are listed anew. */
  static async open(folder: string, name: string, log: Log): Promise<Catalogue> {
    const catalogue = new Catalogue(folder, name, log);
    const path = catalogue.#path();
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error) => {
      if (!isDiskFull(error)) throw error;
    });
    try {
      catalogue.entries = readJson(path, FILE)?.incidents ?? [];
    } catch (error) {
      log.error(
        `${reasonOf(error)}. It is kept as ${path}.damaged, and the incidents' files are listed anew`,
      );
      await rename(path, `${path}.damaged`);
    }
    await catalogue.#matchFiles();
    await catalogue.save();
    return catalogue;
  }

  pathOf(id: string): string {
    return join(this.folder, `${this.#name}-${id}.mcap`);
  }

  /** Resolves once the list as it is now has been saved, or `problem` says why not. Calls in a burst share one write. */
  save(): Promise<void> {
    if (this.#saveWaits) return this.#saved;
    this.#saveWaits = true;
    this.#saved = this.#saved.then(async () => {
      this.#saveWaits = false;
      const file = { version: 1, incidents: structuredClone(this.entries) };
      try {
        await saveJson(this.#path(), file, Buffer.byteLength(JSON.stringify(file)) + SPARE_BYTES);
        this.problem = "";
      } catch (error) {
        if (!this.problem) this.#log.error(`cannot save ${this.#path()}: ${reasonOf(error)}`);
        const cause = isDiskFull(error) ? "the disk is full" : "it cannot be written";
        this.problem = `The list of incidents is not saved, because ${cause}: a restart would lose this mark.`;
      }
    });
    return this.#saved;
  }

  #path(): string {
    return join(this.folder, `${this.#name}.json`);
  }

  /** Lists files that the list lacks, and notes those that someone has deleted. */
  async #matchFiles(): Promise<void> {
    const found = new Set<string>();
    const names = await readdir(this.folder).catch(() => []);
    for (const name of names.filter((each) => each.startsWith(this.#name))) {
      const [, id, unfinished] = FILE_ENDING.exec(name.slice(this.#name.length)) ?? [];
      if (!id) continue;
      const state = this.entries.find((entry) => entry.id === id)?.state;
      if (unfinished || state === "gone") await rm(join(this.folder, name));
      else found.add(id);
      if (unfinished || state) continue;
      const { size, mtimeMs } = await stat(this.pathOf(id));
      const times = { startMs: mtimeMs, endMs: mtimeMs };
      const notes = ["Its marks and times are known only from inside its file."];
      this.entries.push({
        id,
        state: "kept",
        marks: [],
        markCount: 0,
        ...times,
        firstFile: 0,
        bytes: size,
        notes,
      });
    }
    for (const entry of this.entries) {
      if (entry.state !== "kept" || found.has(entry.id)) continue;
      entry.state = "gone";
      entry.notes.push("Its file was removed on the robot.");
    }
  }
}
