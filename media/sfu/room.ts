import type { Room } from "@livekit/rtc-node";
import { reasonOf } from "../../protocol/rpc/reason.ts";
import { jittered } from "../../protocol/rpc/redial.ts";
import { aborted, after, pause, unlessAborted, within } from "../../util/async/lifetime.ts";
import { retry } from "../../util/async/retry.ts";
import type { ReadonlyValue } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { Log } from "../../util/log.ts";
import { type Rtc, withRtc } from "./rtc.ts";

/** How long a participant stays after its last viewer has gone: enough for a page to be reloaded. */
export const LINGER_MS = 10_000;
const REJOIN_MS = 500;
/** After an attempt that lasted this long, the next starts at once, but for the backoff. */
const LASTED_MS = 2000;
/**
 * LiveKit's client never frees about 250 KB of a join that finds no way for its packets, which takes long to fail. So
 * after such attempts the wait grows to this share of the time spent failing. A server that is down refuses at once.
 */
const BACKOFF = { share: 0.1, mostMs: 120_000 };
/** The client resumes a session whose socket has dropped. Past this, a fresh join is quicker than its backoff. */
const RESUME_MS = 2000;
const LEAVE_MS = 1000;

/** How one participant gets into a room. */
export interface RoomEntry {
  /** A hub's address or LiveKit's own. */
  url: string;
  /** Where a camera's track is offered. */
  whipUrl: string;
  ticket(signal: AbortSignal): Promise<string>;
  log: Log;
  /** Encrypts the tracks end to end. */
  key?: string;
  /** Aborts when the connections that are open now are known to be dead. */
  connections?(): AbortSignal;
  /** Changes when the hub is known to be back, which ends the wait for the next try. */
  wakeOn?: ReadonlyValue<unknown>;
  /** Called for each frame while the SFU is silent, and when a track loses it. */
  onSilence?(): void;
}

/** Runs an attempt again whenever it ends, until the signal aborts. A failure is logged once. */
export async function keepTrying(
  what: string,
  { log, connections, wakeOn }: Pick<RoomEntry, "log" | "connections" | "wakeOn">,
  signal: AbortSignal,
  attempt: (signal: AbortSignal, end: () => void) => Promise<void>,
): Promise<void> {
  let [lastFailure, startMs] = ["", 0];
  let failingSinceMs: number | undefined;
  const delayMs = (): number => {
    const nowMs = monotonicMs();
    const lasted = nowMs - startMs > LASTED_MS;
    failingSinceMs = lasted && lastFailure ? (failingSinceMs ?? nowMs) : undefined;
    if (!lasted) return jittered(REJOIN_MS);
    return Math.min(BACKOFF.share * (nowMs - (failingSinceMs ?? nowMs)), BACKOFF.mostMs);
  };
  await retry({ signal, delayMs, wakeOn }, async () => {
    const life = within(signal, connections?.() ?? signal);
    startMs = monotonicMs();
    const reason = await attempt(life.signal, () => life.abort()).then(() => "", reasonOf);
    if (reason && reason !== lastFailure && !life.signal.aborted)
      log.warn(`${what} has no WebRTC, trying again: ${reason}`);
    lastFailure = reason;
    life.abort();
  });
}

/**
 * Keeps a participant in a room until the signal aborts, and resolves once it has left. `stay` is called
 * for each connection, with a signal that aborts when that is lost.
 */
export function keepRoom(
  what: string,
  { url, ticket, key, ...entry }: RoomEntry,
  signal: AbortSignal,
  stay: (room: Room, rtc: Rtc, signal: AbortSignal) => void | Promise<void>,
): Promise<void> {
  return withRtc((rtc) =>
    keepTrying(what, entry, signal, async (connection, end) => {
      const room = new rtc.Room();
      const joining = room.connect(url.replace(/^http/, "ws"), await ticket(connection), {
        autoSubscribe: false,
        dynacast: false,
        // Unlike `encryption`, this leaves packets alone: a stop must get through without the passphrase.
        e2ee: key
          ? { keyProviderOptions: { sharedKey: new TextEncoder().encode(key), ratchetWindowSize: 0 } }
          : undefined,
      });
      let resuming: AbortController | undefined;
      room.on("disconnected", end);
      room.on("reconnected", () => resuming?.abort());
      room.on("reconnecting", () => {
        resuming = within(connection);
        after(RESUME_MS, resuming.signal, end);
      });
      try {
        // With no route to the SFU, a join takes many seconds to fail.
        await unlessAborted(joining, connection);
        await Promise.race([
          Promise.all([stay(room, rtc, connection), aborted(connection)]),
          aborted(connection),
        ]);
      } finally {
        const leaving = new AbortController();
        void joining
          .then(() => room.disconnect())
          .catch(() => {})
          .finally(() => leaving.abort());
        await pause(LEAVE_MS, leaving.signal);
      }
    }),
  ).catch((error: unknown) =>
    entry.log.error(`${what} cannot use WebRTC on this machine: ${reasonOf(error)}`),
  );
}
