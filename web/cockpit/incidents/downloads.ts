import type { DownloadProgress, Hub } from "../../sdk/index.ts";
import { explain } from "../common/format.ts";
import { Store } from "../common/store.ts";

/** Progress comes with every part, and nobody reads it faster than this. */
const PROGRESS_MS = 200;

export type DownloadState =
  | { at: "none" }
  | { at: "running"; progress?: DownloadProgress }
  | { at: "done"; file: Blob }
  | { at: "failed"; reason: string };

/** One incident's download. It goes on while its list is closed, and both saving and playing use it. */
export class Download {
  readonly state = new Store<DownloadState>({ at: "none" });
  readonly #hub: Hub;
  readonly #robot: string;
  readonly #id: string;
  #life = new AbortController();
  #saveWhenDone = false;

  constructor(hub: Hub, robot: string, id: string) {
    this.#hub = hub;
    this.#robot = robot;
    this.#id = id;
  }

  async start(): Promise<void> {
    const { at } = this.state.get();
    if (at === "running" || at === "done") return;
    const { downloads, passphrases } = sessionOf(this.#hub);
    // Only the newest finished file is held.
    for (const other of downloads.values()) if (other.state.get().at === "done") other.cancel();
    this.#life = new AbortController();
    const { signal } = this.#life;
    this.state.set({ at: "running" });
    let shownMs = 0;
    const onProgress = (progress: DownloadProgress): void => {
      if (signal.aborted || (!progress.interrupted && performance.now() - shownMs < PROGRESS_MS)) return;
      shownMs = performance.now();
      this.state.set({ at: "running", progress });
    };
    try {
      const options = { passphrase: passphrases.get(this.#robot), onProgress, signal };
      this.state.set({
        at: "done",
        file: await this.#hub.incidents(this.#robot).download(this.#id, options),
      });
      if (this.#saveWhenDone) this.save();
    } catch (error) {
      if (!signal.aborted) this.state.set({ at: "failed", reason: explain(error) });
    }
  }

  /** Hands the file to the browser as a download, once it is here. */
  save(): void {
    const state = this.state.get();
    this.#saveWhenDone = state.at !== "done";
    if (state.at !== "done") return void this.start();
    const href = URL.createObjectURL(state.file);
    Object.assign(document.createElement("a"), { href, download: `${this.#robot}-${this.#id}.mcap` }).click();
    URL.revokeObjectURL(href);
  }

  cancel(): void {
    this.#life.abort();
    this.#saveWhenDone = false;
    this.state.set({ at: "none" });
  }
}

interface Session {
  downloads: Map<string, Download>;
  /** By robot. They are held in memory alone. */
  passphrases: Map<string, string>;
}

const sessions = new WeakMap<Hub, Session>();

export function sessionOf(hub: Hub): Session {
  const session = sessions.get(hub) ?? { downloads: new Map(), passphrases: new Map() };
  sessions.set(hub, session);
  return session;
}

export function downloadOf(hub: Hub, robot: string, id: string): Download {
  const { downloads } = sessionOf(hub);
  const download = downloads.get(`${robot} ${id}`) ?? new Download(hub, robot, id);
  downloads.set(`${robot} ${id}`, download);
  return download;
}
