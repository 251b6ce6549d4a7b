import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { settlesWithin } from "../../../util/async/lifetime.ts";
import { overwriteJson, readJson } from "../../../util/files.ts";
import type { Log } from "../../../util/log.ts";
import type { Takeover } from "../../safety/events.ts";
import type { BridgeContext } from "../context.ts";

const TakeoverRecord = z.object({
  version: z.literal(1),
  by: z.string(),
  program: z.object({ name: z.string(), session: z.string() }),
});

const CLOSE_WAIT_MS = 250;

/**
 * A person's takeover on disk, so that a restart lets no program resume. The file exists until the handback.
 * An empty or damaged one counts too, because a full disk or a power cut can leave that.
 */
export class TakeoverFile {
  readonly loaded: Takeover | undefined;
  readonly #log: Log;
  readonly #path: string;
  #writes: Promise<void> = Promise.resolve();

  constructor({ folder, log }: Pick<BridgeContext, "folder" | "log">) {
    this.#log = log;
    this.#path = join(folder, "takeover.json");
    this.loaded = this.#load();
  }

  /** It never waits for the disk. */
  save(takeover: Takeover): void {
    const change = takeover.handedBack ? "the handback" : "the takeover";
    this.#writes = this.#writes
      .then(() => this.#write(takeover))
      .catch((error) => this.#log.error(`a restart may undo ${change}: ${reasonOf(error)}`));
  }

  async close(): Promise<void> {
    await settlesWithin(this.#writes, CLOSE_WAIT_MS);
  }

  #write({ by, program: { name, session }, handedBack }: Takeover): Promise<void> {
    if (handedBack) return rm(this.#path, { force: true });
    return overwriteJson(this.#path, { version: 1, by, program: { name, session } });
  }

  #load(): Takeover | undefined {
    try {
      const record = readJson(this.#path, TakeoverRecord);
      return record && { by: record.by, program: record.program, handedBack: false };
    } catch (error) {
      this.#log.error(`no program may drive until a person hands back: ${reasonOf(error)}`);
      return { by: "Someone", program: { name: "A program", session: "" }, handedBack: false };
    }
  }
}
