/** What the safety core must remember across a restart. */
import { join } from "node:path";
import { z } from "zod";
import type { Log } from "../../../lib/log/log.ts";
import { reasonOf } from "../../../lib/rpc/redial.ts";
import { readJson, writeJson } from "../../../lib/state/file.ts";

const LatchFile = z.object({ version: z.literal(1), latched_by: z.string().nullable() });
const RunFile = z.object({ version: z.literal(1), run: z.uint32() });

/** Who latched the emergency stop, if it is latched. A file that cannot be read means that it is. */
export function readLatch(folder: string, log: Log): string | undefined {
  try {
    return readJson(join(folder, "latch.json"), LatchFile)?.latched_by ?? undefined;
  } catch (error) {
    log.error(`the emergency stop counts as latched: ${reasonOf(error)}`);
    return "an unreadable latch file";
  }
}

export function writeLatch(folder: string, by: string | undefined): void {
  writeJson(join(folder, "latch.json"), { version: 1, latched_by: by ?? null });
}

/**
 * A generation above all of earlier runs: its upper half counts runs. The wall clock carries that
 * count over a lost file, and the file carries it over a wall clock that has gone back.
 */
export function firstGeneration(folder: string, log: Log): bigint {
  const path = join(folder, "generation.json");
  let last = 0;
  try {
    last = readJson(path, RunFile)?.run ?? 0;
  } catch (error) {
    log.warn(`generations go by the wall clock this once: ${reasonOf(error)}`);
  }
  // Capped, so that a clock that is centuries off leaves room to count.
  const run = Math.max(last + 1, Math.min(Math.floor(Date.now() / 1000), 4e9));
  writeJson(path, { version: 1, run });
  return BigInt(run) << 32n;
}
