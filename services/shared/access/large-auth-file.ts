/** Parsing an auth file of a thousand keys takes long enough to delay a stop, so a thread of its own does it. */
import { once } from "node:events";
import { statSync } from "node:fs";
import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import type { AuthSettings, changedFile, KeyChange } from "./auth-file.ts";

/** About 30 keys. So few are rewritten in about 2 ms, and a thread takes a hundred times that to start. */
const SMALL_BYTES = 4 << 10;

export function isLarge(path: string): boolean {
  return (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > SMALL_BYTES;
}

export function readInWorker(path: string): Promise<AuthSettings> {
  return runWorker({ path });
}

export function changedInWorker(path: string, change: KeyChange): Promise<ReturnType<typeof changedFile>> {
  return runWorker({ path, change });
}

async function runWorker<T>(workerData: { path: string; change?: KeyChange }): Promise<T> {
  const entry = new URL(`./auth-file-worker${extname(import.meta.url)}`, import.meta.url);
  return (await once(new Worker(entry, { execArgv: [], workerData }), "message"))[0];
}
