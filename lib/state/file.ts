import { mkdirSync, readFileSync, unwatchFile, watchFile } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { onAbort } from "../async/lifetime.ts";

/** Polling sees a file that is replaced, mounted or not there yet; events do not. */
const WATCH_INTERVAL_MS = 500;

/** A file's text, or undefined when there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/** Replaces a file whole and flushes it, so that a power cut leaves the old or the new. Only its owner reads it. */
export function writeText(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(path, text, { mode: 0o600 });
}

/** A JSON file that Reins wrote, or undefined when there is no such file. */
export function readJson<T>(path: string, schema: z.ZodType<T>): T | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : "it is not JSON";
    throw new Error(`${path} is damaged, or from a later version of Reins: ${cause}`);
  }
}

export function writeJson(path: string, value: unknown): void {
  writeText(path, `${JSON.stringify(value, undefined, 2)}\n`);
}

export function onFileChange(path: string, signal: AbortSignal, listener: () => void): void {
  watchFile(path, { interval: WATCH_INTERVAL_MS, persistent: false }, listener);
  onAbort(signal, () => unwatchFile(path, listener));
}
