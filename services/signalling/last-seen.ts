import { every, onAbort } from "../../util/async/lifetime.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { KnownRobots, RobotRecord } from "../shared/fleet/known-robots.ts";
import type { Presence } from "./presence.ts";

/** The record is written while the robot is online too, in case the hub stops without notice. */
const SAVE_MOVED_MS = 60_000;
const SAVE_STILL_MS = 5 * SAVE_MOVED_MS;
/** About 10 m, so that the noise of a parked robot's GPS does not count as a move. */
const MOVED_DEG = 1e-4;

/** Records when and where the robot was last seen, until its link ends. */
export function recordLastSeen(knownRobots: KnownRobots, presence: Presence): void {
  const { id, signal, summary } = presence;
  let fix: RobotRecord["fix"];
  let saved = { fix, atMs: 0 };
  const save = (): void => {
    knownRobots.save(id, {
      lastSeenMs: Math.round(Date.now() - presence.silentForMs),
      fix: fix ?? knownRobots.record(id)?.fix,
      batteryPercent: summary.get().health?.battery?.percent,
      pinId: presence.pinId.get(),
    });
    saved = { fix, atMs: monotonicMs() };
  };
  const hasMoved = (): boolean =>
    !!fix &&
    !!saved.fix &&
    Math.hypot(fix.latitude - saved.fix.latitude, fix.longitude - saved.fix.longitude) > MOVED_DEG;

  // This process may not have read the earlier record, whose fix has to be kept.
  void knownRobots.sync().then(() => signal.aborted || save());
  presence.messageCount.subscribe(() => {
    const current = summary.get().status?.fix;
    if (!current) return;
    const { latitude, longitude, headingDeg, accuracyM } = current;
    fix = { latitude, longitude, headingDeg, accuracyM, timeMs: Date.now() };
    if (!saved.fix) save();
  });
  presence.pinId.subscribe(save);
  every(SAVE_MOVED_MS, signal, () => {
    if (hasMoved() || monotonicMs() - saved.atMs > SAVE_STILL_MS - SAVE_MOVED_MS) save();
  });
  onAbort(signal, knownRobots.closing.subscribe(save));
  onAbort(signal, save);
}
