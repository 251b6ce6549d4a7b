/** The places where audit lines are kept, each read from its newest line backwards. */
import { type FileHandle, open } from "node:fs/promises";
import { auditPath, OLDER_FILES } from "../../../util/audit-log.ts";
import { auditJournals } from "../../shared/audit-journal.ts";
import type { ServiceContext } from "../../shared/service.ts";
import type { Journal } from "../../shared/store/store.ts";

const BLOCK_BYTES = 64 << 10;
const JOURNAL_BATCH = 200;
const NEWLINE = 10;

export interface AuditLine {
  text: string;
  /** Reading from this gives the lines before this one. */
  cursor: string;
}

export interface AuditSource {
  /** The robot that all its lines are about. */
  robot?: string;
  read(cursor: string | undefined): AsyncGenerator<AuditLine>;
}

export function auditSources({ sharedStore, stateDir, ownRobot }: ServiceContext): AuditSource[] {
  if (sharedStore) return Object.values(auditJournals(sharedStore)).map(journalSource);
  const hub = fileSource(auditPath(stateDir, "hub"));
  return ownRobot ? [hub, { ...fileSource(auditPath(ownRobot.folder, "robot")), robot: ownRobot.id }] : [hub];
}

function journalSource(journal: Journal): AuditSource {
  return {
    async *read(cursor) {
      for (let before = cursor; ; ) {
        const batch = await journal.before(before, JOURNAL_BATCH);
        for (const { id, text } of batch) yield { text, cursor: id };
        if (batch.length < JOURNAL_BATCH) return;
        before = batch.at(-1)?.id;
      }
    },
  };
}

/** A cursor names a file by its inode, which stays the same when the file is rotated. */
export function fileSource(path: string): AuditSource {
  return {
    async *read(cursor) {
      let [inode, offset] = cursor?.split("-") ?? [];
      for (let age = 0; age <= OLDER_FILES; age++) {
        await using file = await open(age === 0 ? path : `${path}.${age}`).catch(
          (error: NodeJS.ErrnoException) => (error.code === "ENOENT" ? undefined : Promise.reject(error)),
        );
        const stats = await file?.stat({ bigint: true });
        if (!file || !stats || (inode !== undefined && inode !== String(stats.ino))) continue;
        const end = Math.min(Number(stats.size), Number(offset ?? stats.size));
        inode = undefined;
        offset = undefined;
        for await (const { text, start } of linesBefore(file, end))
          yield { text, cursor: `${stats.ino}-${start}` };
      }
    },
  };
}

async function* linesBefore(file: FileHandle, end: number): AsyncGenerator<{ text: string; start: number }> {
  let unread = Buffer.alloc(0);
  for (let position = end; position > 0; ) {
    const block = Buffer.alloc(Math.min(BLOCK_BYTES, position));
    position -= block.length;
    await file.read(block, 0, block.length, position);
    // No entry is longer than a block, so a longer line is damage and need not be kept whole.
    unread = Buffer.concat([block, unread.subarray(0, BLOCK_BYTES)]);
    for (let at = unread.lastIndexOf(NEWLINE); at >= 0; at = unread.lastIndexOf(NEWLINE)) {
      if (at + 1 < unread.length) yield { text: unread.toString("utf8", at + 1), start: position + at + 1 };
      unread = unread.subarray(0, at);
    }
  }
  if (unread.length > 0) yield { text: unread.toString(), start: 0 };
}
