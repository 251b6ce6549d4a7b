import { type FileHandle, mkdir, open, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { onAbort, settlesWithin } from "./async/lifetime.ts";
import { escapeUnprintable } from "./escape.ts";
import { LineWriter } from "./line-writer.ts";
import type { Log } from "./log.ts";

export type AuditEvent =
  | "sign_in"
  | "join"
  | "session_end"
  | "key_add"
  | "key_remove"
  | "invite"
  | "invite_cancel"
  | "ban"
  | "ban_lift"
  | "lease"
  | "stop"
  | "creep"
  | "publish"
  | "incident"
  | "episode"
  | "change"
  | "change_failed"
  | "refusal"
  | `help_${"opened" | "claimed" | "released" | "resolved" | "withdrawn"}`
  | "robot_forgotten";

export type Audit = (event: AuditEvent, facts: Record<string, string | number | boolean | undefined>) => void;

export interface AuditLog extends Audit {
  /** Waits a second at most for the entries so far to be written. */
  flush(): Promise<unknown>;
}

/** A flood of refusals must not fill the memory of a machine with a slow or full disk. */
const MAX_UNWRITTEN_BYTES = 1 << 20;
export const MAX_FACT_LENGTH = 500;
const MAX_FILE_BYTES = 10 << 20;
export const OLDER_FILES = 10;
const RETRY_MS = 1000;
const NEWLINE = 10;

export function auditPath(stateDir: string, name: string): string {
  return join(stateDir, "audit", `${name}.jsonl`);
}

export function auditLine(...[event, facts]: Parameters<Audit>): string {
  return escapeUnprintable(JSON.stringify({ time: new Date().toISOString(), event, ...facts }, shorten));
}

export function noteDropped(dropped: number, line: string): string {
  return line.replace(/}\n$/, `,"dropped_before":${dropped}}\n`);
}

/**
 * Appends JSON lines to `audit/NAME.jsonl` in the state folder, and keeps ten older files of 10 MB.
 * Entries that the disk does not take wait in memory, and are written once it does. With REINS_LOG_AUDIT=1
 * they go to the log too, for a container whose disk ends with it. `copy` gets each line as well.
 */
export function openAudit(
  stateDir: string,
  name: string,
  log: Log,
  signal: AbortSignal,
  copy?: (event: AuditEvent, line: string) => void,
): AuditLog {
  const path = auditPath(stateDir, name);
  let failing = false;
  /** Whether the last write ended inside a line, which the next one then completes. */
  let midLine = false;

  async function append(bytes: Buffer): Promise<number> {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await using file = await open(path, "a+", 0o600);
    const { size } = await file.stat();
    if (!midLine && size >= MAX_FILE_BYTES) return await rotate(path).then(() => 0);
    // An earlier run may have ended on a torn line.
    if (!midLine && size > 0 && (await byteAt(file, size - 1)) !== NEWLINE) await file.write("\n");
    const { bytesWritten } = await file.write(bytes);
    midLine = bytes[bytesWritten - 1] !== NEWLINE;
    return bytesWritten;
  }

  const lines = new LineWriter({
    retryMs: RETRY_MS,
    maxBytes: MAX_UNWRITTEN_BYTES,
    afterDrop(dropped, line) {
      log.warn(`the audit log ${path} lost ${dropped} entries`);
      return noteDropped(dropped, line);
    },
    async write(bytes) {
      try {
        const written = await append(bytes);
        if (failing) log.info(`the audit log ${path} is written again`);
        failing = false;
        return written;
      } catch (error) {
        if (!failing) log.error(`the audit log ${path} cannot be written: ${(error as Error).message}`);
        failing = true;
        if (signal.aborted) return giveUp();
        throw error;
      }
    },
  });

  function giveUp(): number {
    const lost = lines.takeRest(true).filter((byte) => byte === NEWLINE).length;
    if (lost > 0) log.error(`the audit log ${path} is closed with ${lost} entries unwritten`);
    return 0;
  }

  onAbort(signal, () => failing && giveUp());
  const audit: Audit = (event, facts) => {
    if (signal.aborted) return;
    const line = `${auditLine(event, facts)}\n`;
    lines.push(line);
    copy?.(event, line);
    if (process.env.REINS_LOG_AUDIT === "1") log.info({ audit: JSON.parse(line) }, "audit");
  };
  return Object.assign(audit, { flush: () => settlesWithin(lines.flushed(), RETRY_MS) });
}

async function byteAt(file: FileHandle, position: number): Promise<number | undefined> {
  return (await file.read(Buffer.alloc(1), 0, 1, position)).buffer[0];
}

/** NAME.jsonl becomes NAME.jsonl.1, which becomes NAME.jsonl.2, and so on. */
async function rotate(path: string): Promise<void> {
  for (let age = OLDER_FILES; age > 0; age--) {
    await rename(age > 1 ? `${path}.${age - 1}` : path, `${path}.${age}`).catch(
      (error: NodeJS.ErrnoException) => {
        if (error.code !== "ENOENT") throw error;
      },
    );
  }
}

function shorten(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.slice(0, MAX_FACT_LENGTH) : value;
}
