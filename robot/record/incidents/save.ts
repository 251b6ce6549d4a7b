import { mkdir, statfs } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { spawnSubprocess } from "../../../util/child-process.ts";
import { SMALL_HEAP_ARGS } from "../../../util/small-heap.ts";
import type { RingFile } from "../ring.ts";
import type { IncidentEntry } from "./catalogue.ts";
import type { ExtractAnswer, Extracted, ExtractJob } from "./extract.ts";

const ENTRY = fileURLToPath(new URL(`./main${extname(import.meta.url)}`, import.meta.url));

export interface SaveOptions {
  files: readonly Readonly<RingFile>[];
  path: string;
  maxBytes: number;
  signal: AbortSignal;
}

/** Writes an incident's file in another process, and makes the entry kept or gone. It rejects if a later try may work. */
export async function saveIncident(entry: IncidentEntry, options: SaveOptions): Promise<void> {
  const { path, maxBytes, signal } = options;
  const { firstFile, lastFile = Infinity, startMs, endMs, marks } = entry;
  const files = options.files.filter(({ number }) => number >= firstFile && number <= lastFile);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  // A try that fills the disk would cost the black box its own writes.
  const { bavail, bsize } = await statfs(dirname(path));
  const sourceBytes = files.reduce((sum, { bytes }) => sum + bytes, 0);
  if (bavail * bsize < Math.min(sourceBytes, maxBytes))
    throw Object.assign(new Error("the disk is full"), { code: "ENOSPC" });

  const job: ExtractJob = {
    files: files.map((file) => ({ path: file.path, growing: file.segment !== undefined })),
    startMs,
    endMs,
    markMs: marks[0]?.timeMs ?? endMs,
    maxBytes,
    path,
  };
  const result = await extract(job, signal);

  if (result.outcome !== "written") {
    entry.state = "gone";
    entry.notes.push(
      result.outcome === "empty"
        ? "The black box held nothing from that time."
        : "Not even the moment of its mark fits the budget for incidents.",
    );
    return;
  }
  const overwritten = (files[0]?.number ?? 0) > firstFile;
  const notes = [
    result.shortened && "It is shortened around its first mark, to fit the budget for incidents.",
    overwritten && "The black box overwrote its start before it could be saved.",
    result.damaged && "A part of the black box was damaged or deleted, and is left out.",
    result.lost > 0 && `A slow or full disk cost it ${result.lost} messages.`,
    result.skippedFrames > 0 &&
      `The robot could not keep up with its cameras, and left out ${result.skippedFrames} of their frames.`,
  ];
  entry.notes.push(...notes.filter((note) => note !== false));
  Object.assign(entry, { state: "kept", bytes: result.bytes, startMs: result.startMs, endMs: result.endMs });
}

/** The process has ended when this resolves, so no wait falls between keeping an incident and applying the budget. */
async function extract(job: ExtractJob, signal: AbortSignal): Promise<Extracted> {
  const env = { ...process.env, NODE_OPTIONS: "" };
  const { child, ended } = spawnSubprocess([process.execPath, ...SMALL_HEAP_ARGS, ENTRY], signal, { env });
  child.stdin.end(JSON.stringify(job));
  const [answer, lastWords] = await Promise.all([text(child.stdout), ended]);
  if (!answer) throw new Error(lastWords);
  const result: ExtractAnswer = JSON.parse(answer);
  if (result.outcome === "failed") throw Object.assign(new Error(result.message), { code: result.code });
  return result;
}
