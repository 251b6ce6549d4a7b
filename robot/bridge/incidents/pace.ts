import { MAX_PART_BYTES } from "../../../protocol/incidents/limits.ts";

/** Bytes per second. The least rate is also the most while the robot is driven. */
const RATE = { least: 8000, first: 16_000, most: 50e6 };
/** A part takes about this long to send, so that a command's answer never waits long behind one. */
const PART_MS = 10;
const MIN_PART_BYTES = 1000;
/** The least of the recent round trips counts, so that a late packet or one video frame is not taken for a queue. */
const FILTER = { count: 6, ms: 150 };
/** The shortest round trip is kept for one to two of these, so that a longer route is learnt. */
const BASE_WINDOW_MS = 60_000;

/**
 * `queueMs` is the queue at which the rate is cut. `growth` is its factor for each second without one, and `firstGrowth`
 * that until the first. Until then the rate also doubles with each round trip in which a part took at most `idleShare` of its turn.
 */
const MANNERS = {
  alone: { queueMs: 30, cut: 0.7, growth: 1.5, firstGrowth: 30, idleShare: 0.2 },
  // Less queue than video reacts to, and a slower recovery, so that video keeps its rate.
  watched: { queueMs: 12, cut: 0.6, growth: 1.25, firstGrowth: 8, idleShare: 0.1 },
};

/** What else uses the uplink: nothing, a page that may watch video, or a driver. */
export type Traffic = "alone" | "watched" | "driven";

/**
 * Paces downloads so that they take only what the uplink has to spare. As in LEDBAT (RFC 6817), a round trip that is
 * longer than the shortest shows a queue. It does no I/O.
 */
export class DownloadPace {
  #rate = RATE.first;
  #nextMs = -Infinity;
  /** When each unacknowledged part was sent. */
  readonly #sentMs: number[] = [];
  readonly #recent: { atMs: number; roundTripMs: number }[] = [];
  #base = { earlierMs: Infinity, currentMs: Infinity, sinceMs: -Infinity };
  #cutMs = -Infinity;
  #receivedMs = -Infinity;

  /** The size of the part that may be sent now, which then counts as sent. Zero means wait. */
  take(traffic: Traffic, nowMs: number): number {
    const waitedMs = nowMs - (this.#sentMs[0] ?? nowMs);
    const measured = this.#baseMs() < Infinity;
    const stalled = measured ? waitedMs > this.#baseMs() + 2 * this.#manner(traffic).queueMs : waitedMs > 0;
    if (stalled || nowMs < this.#nextMs) return 0;
    if (traffic === "driven") this.#rate = RATE.least;
    const bytes = this.#partBytes();
    // A timer that fires late costs no rate, up to one part's time.
    this.#nextMs = Math.max(this.#nextMs, nowMs - PART_MS) + (1000 * bytes) / this.#rate;
    this.#sentMs.push(nowMs);
    return bytes;
  }

  /** The part that was just taken is not sent after all. */
  putBack(): void {
    this.#sentMs.pop();
  }

  /** The hub has the oldest unacknowledged part. */
  received(traffic: Traffic, nowMs: number): void {
    const sentMs = this.#sentMs.shift();
    if (sentMs === undefined) return;
    const roundTripMs = nowMs - sentMs;
    if (nowMs - this.#base.sinceMs > BASE_WINDOW_MS)
      this.#base = { earlierMs: this.#base.currentMs, currentMs: Infinity, sinceMs: nowMs };
    this.#base.currentMs = Math.min(this.#base.currentMs, roundTripMs);
    const recent = this.#recent;
    recent.push({ atMs: nowMs, roundTripMs });
    while (recent.length > FILTER.count && nowMs - (recent[0]?.atMs ?? nowMs) > FILTER.ms) recent.shift();
    // Only time in which parts flowed shows that the link has room.
    const flowedMs = Math.min(nowMs - this.#receivedMs, (1000 * MIN_PART_BYTES) / RATE.least);
    this.#receivedMs = nowMs;
    const { queueMs, cut, growth, firstGrowth, idleShare } = this.#manner(traffic);
    if (recent.some((each) => each.roundTripMs - this.#baseMs() <= queueMs)) {
      const starting = this.#cutMs === -Infinity;
      const steady = (starting ? firstGrowth : growth) ** (flowedMs / 1000);
      const isIdle = starting && this.#shareOfTurn(roundTripMs) <= idleShare;
      const doubling = isIdle ? 2 ** (flowedMs < roundTripMs ? flowedMs / roundTripMs : 1) : 1;
      this.#rate = Math.min(this.#rate * Math.max(steady, doubling), RATE.most);
    } else if (sentMs > this.#cutMs + FILTER.ms) {
      // The queue needs time to drain, so parts from around the last cut say nothing of the new rate.
      [this.#rate, this.#cutMs] = [Math.max(this.#rate * cut, RATE.least), nowMs];
    }
  }

  #partBytes(): number {
    return Math.round(Math.min(Math.max((this.#rate * PART_MS) / 1000, MIN_PART_BYTES), MAX_PART_BYTES));
  }

  /** At most this share of the time between parts goes on sending one. The shortest round trip includes sending a smallest part. */
  #shareOfTurn(roundTripMs: number): number {
    const bytes = this.#partBytes();
    const lateMs = roundTripMs - this.#baseMs();
    const sendMs = bytes < 2 * MIN_PART_BYTES ? roundTripMs : (lateMs * bytes) / (bytes - MIN_PART_BYTES);
    return (sendMs * this.#rate) / (1000 * bytes);
  }

  #baseMs(): number {
    return Math.min(this.#base.earlierMs, this.#base.currentMs);
  }

  #manner(traffic: Traffic): (typeof MANNERS)["alone"] {
    return traffic === "alone" ? MANNERS.alone : MANNERS.watched;
  }
}
