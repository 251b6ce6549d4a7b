import { randomBytes } from "node:crypto";
import { mkdir, open, readdir, rename, rm, stat, statfs } from "node:fs/promises";
import { join } from "node:path";

/** Left for the rest of the robot, which must still save its latch and its logs. */
const SPARE_DISK_MB = 200;
const SUFFIX = ".mcap";
const PLACES = { kept: "", unfinished: "unfinished", discarded: "discarded" };

type Place = keyof typeof PLACES;

export function newEpisodeId(): string {
  return `${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-${randomBytes(4).toString("hex")}`;
}

/**
 * Where a file lies says what became of its episode, so a crash can leave no record in doubt. A file is written in
 * `unfinished/`, and one rename keeps or discards it.
 */
export class EpisodeFolder {
  readonly #path: string;
  /** A kept file never changes, so a start looks only at those that are new. */
  #keptBytes = new Map<string, number>();

  constructor(path: string) {
    this.#path = path;
  }

  pathOf(place: Place, id: string): string {
    return join(this.#path, PLACES[place], id + SUFFIX);
  }

  /** Oldest first. */
  async ids(place: Place): Promise<string[]> {
    const names = await readdir(join(this.#path, PLACES[place])).catch((error: NodeJS.ErrnoException) => {
      if (error.code === "ENOENT") return [];
      throw error;
    });
    return names
      .filter((name) => name.endsWith(SUFFIX))
      .map((name) => name.slice(0, -SUFFIX.length))
      .sort();
  }

  /** Makes the folders, and returns the bytes of the kept and the unfinished episodes. */
  async prepare(): Promise<number> {
    for (const place of Object.values(PLACES))
      await mkdir(join(this.#path, place), { recursive: true, mode: 0o700 });
    this.#keptBytes = await this.#sizes("kept", this.#keptBytes);
    const sizes = [...this.#keptBytes.values(), ...(await this.#sizes("unfinished")).values()];
    return sizes.reduce((sum, bytes) => sum + bytes, 0);
  }

  async checkDisk(): Promise<void> {
    const { bavail, bsize } = await statfs(this.#path);
    if (bavail * bsize < SPARE_DISK_MB * 1e6)
      throw new Error(`the disk has less than ${SPARE_DISK_MB} MB free`);
  }

  async keep(id: string): Promise<void> {
    if ((await this.ids("kept")).includes(id)) throw new Error(`a kept episode is called ${id} already`);
    await rename(this.pathOf("unfinished", id), this.pathOf("kept", id));
    await using folder = await open(this.#path);
    await folder.sync();
  }

  /** The file stays until the next is discarded, so that a slip of the finger can be undone. */
  async discard(id: string): Promise<void> {
    await mkdir(join(this.#path, PLACES.discarded), { recursive: true, mode: 0o700 });
    for (const earlier of await this.ids("discarded")) await rm(this.pathOf("discarded", earlier));
    await rename(this.pathOf("unfinished", id), this.pathOf("discarded", id));
  }

  async #sizes(place: Place, known?: Map<string, number>): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    // One at a time, so that the latch's write never queues behind thousands of these.
    for (const id of await this.ids(place))
      sizes.set(id, known?.get(id) ?? (await stat(this.pathOf(place, id))).size);
    return sizes;
  }
}
