/** With Valkey, every process also writes its audit entries there, so that any replica can show them all. */
import { type AuditEvent, noteDropped } from "../../util/audit-log.ts";
import { LineWriter } from "../../util/line-writer.ts";
import type { Journal, SharedStore } from "./store/store.ts";

const MAX_ENTRIES = 20_000;
const MAX_UNWRITTEN_BYTES = 1 << 20;
const RETRY_MS = 1000;

/** These have a journal of their own, so that no flood of refusals or sign-ins pushes them out. */
const ADMIN_EVENTS: ReadonlySet<AuditEvent> = new Set([
  "key_add",
  "key_remove",
  "invite",
  "invite_cancel",
  "ban",
  "ban_lift",
  "robot_forgotten",
]);

export function auditJournals(store: SharedStore): Record<"admin" | "activity", Journal> {
  return {
    admin: store.journal("audit-admin", MAX_ENTRIES),
    activity: store.journal("audit-activity", MAX_ENTRIES),
  };
}

/** Returns the function that takes each line. Lines wait in memory while Valkey is down. */
export function copyAuditTo(
  store: SharedStore,
  signal: AbortSignal,
): (event: AuditEvent, line: string) => void {
  const writerTo = (journal: Journal): LineWriter =>
    new LineWriter({
      retryMs: RETRY_MS,
      maxBytes: MAX_UNWRITTEN_BYTES,
      afterDrop: noteDropped,
      async write(bytes) {
        if (!signal.aborted) await journal.append(bytes.toString().trimEnd().split("\n"));
        return bytes.length;
      },
    });
  const journals = auditJournals(store);
  const admin = writerTo(journals.admin);
  const activity = writerTo(journals.activity);
  return (event, line) => (ADMIN_EVENTS.has(event) ? admin : activity).push(line);
}
