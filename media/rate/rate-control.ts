/** The numbers here were chosen by replaying recorded cellular links; rate-control.test.ts does that. */

const MIN_BITRATE = 60_000;
const MAX_BITRATE = 100_000_000;
/** With fewer bits a frame shows nothing, so fewer frames are sent. */
const MIN_FRAME_BITS = 5000;
/** How far ahead of the rate frames may go, which covers a camera's jitter and a keyframe. */
const BURST_MS = 60;
const MAX_DEBT_MS = 500;

/** How long frames may queue, beyond the round trip, before the next is skipped. */
const QUEUE_MS = 45;
/** On a lossy link they may wait this much longer for a packet, which the SFU asks for only while others come. */
const REPAIR_MS = 150;
/** When no report comes at all, it may be the way back that has stalled, so half of that time is added, up to this. */
const MAX_SILENCE_ALLOWANCE_MS = 50;
const REPORT_GAP_MS = 60;
const FIRST_ROUND_TRIP_MS = 300;
/**
 * While frames are skipped, one still goes at these intervals, the longer the longer that lasts. But when the hub
 * answers and the viewer does not, it is most often the reports that are stuck, and frames still arrive.
 */
const PROBE_MS = { least: 130, most: 1500 };
const PAST_HUB = { everyMs: 190, forMs: 6000 };
/** After this they get smaller too, down to what still shows the way, so that an outage leaves little to drain. */
const SHRINK_AFTER_MS = 170;
/**
 * Reports that often pause come from a busy page or to a busy robot, and say nothing of the link. Frames then keep
 * their size longer, by this many times the average pause in about this many reports.
 */
const PAUSES = { times: 10, reports: 40, mostMs: 500 };
/** A receiver that reports but shows nothing for this long has lost a frame for good. */
const STALL_MS = 400;

/** The path's own delay is the least within this time, so a longer route is soon taken for what it is. */
const HISTORY_MS = 5000;
const MIN_HISTORY = 30;
/** The link's capacity is measured over this time, or three frames. */
const CAPACITY_MS = 225;
/** Two frames running that have queued this long are more than jitter or one keyframe. */
const CONGESTED_MS = 40;
const CALM_MS = 24;
const CATCHING_UP = 0.3;
/** The share of a full link to take. The rest drains the queue, and is for headers and commands. */
const FULL_SHARE = 0.8;
/** Growth each second: quick up to this share of the measured capacity, and slow beyond it. */
const GROWTH = { quick: 4, share: 0.6, slow: 0.25 };

export interface Arrival {
  /** The low 32 bits. */
  timestamp: number;
  /** On the receiver's clock. */
  arrivalMs: number;
}

interface Sent {
  timestamp: number;
  sentMs: number;
  /** Of all frames up to and with this one. */
  totalBits: number;
}

interface Arrived extends Sent {
  arrivalMs: number;
  roundTripMs: number;
  queueMs: number;
  /** Since the arrival before it: the bits that came, and how long the link was busy with them. */
  bits: number;
  busyMs: number;
}

/**
 * Sizes each frame to what one path carries, and skips those that would queue, from the receiver's reports of when
 * frames came. A frame's packets leave together, so their spread shows a link's capacity without filling it.
 */
export class RateControl {
  /** Bits per second. */
  bitrate: number;
  maxBitrate: number;
  /** When the path last held a queue. */
  congestedMs = Number.NEGATIVE_INFINITY;
  #inFlight: Sent[] = [];
  #history: Arrived[] = [];
  #sentBits = 0;
  #arrivedBits = 0;
  #roundTripMs = FIRST_ROUND_TRIP_MS;
  #heardMs = Number.POSITIVE_INFINITY;
  #lastSentMs = 0;
  #lastRoomMs = 0;
  #paidUntilMs = 0;
  #pauseMs = 0;
  /** The last stall, with what to go back to if its frames turn out to have come in time. */
  #stall: { atMs: number; before?: Pick<RateControl, "bitrate" | "congestedMs"> } = { atMs: 0 };

  constructor(maxBitrate = MAX_BITRATE, bitrate = maxBitrate) {
    this.maxBitrate = maxBitrate;
    this.bitrate = Math.min(bitrate, maxBitrate);
  }

  /** How much longer than a round trip the oldest frame has gone unreported. */
  overdueMs(nowMs: number): number {
    return nowMs - (this.#inFlight[0]?.sentMs ?? nowMs) - this.#roundTripMs;
  }

  /** The bits for a frame that would go now, of `hz` a second within `limit` bits. Zero means skip it. */
  frameBits(nowMs: number, hz: number, limit: number, { hubSilent = false, lossy = false } = {}): number {
    if (this.#paidUntilMs - nowMs > BURST_MS) return 0;
    const bits = Math.min(this.bitrate, limit) / hz;
    const silenceMs = Math.max(0, nowMs - this.#heardMs - REPORT_GAP_MS);
    const allowedMs =
      this.#roundTripMs +
      QUEUE_MS +
      (lossy ? REPAIR_MS : 0) +
      Math.min(silenceMs / 2, MAX_SILENCE_ALLOWANCE_MS);
    if (this.#sentBits - this.#arrivedBits < (this.bitrate * allowedMs) / 1000) {
      this.#lastRoomMs = nowMs;
      return Math.max(bits, MIN_FRAME_BITS);
    }
    const fullMs = nowMs - this.#lastRoomMs;
    const mostMs = hubSilent || silenceMs === 0 || fullMs > PAST_HUB.forMs ? PROBE_MS.most : PAST_HUB.everyMs;
    if (nowMs - this.#lastSentMs < Math.min(Math.max(fullMs / 3, PROBE_MS.least), mostMs)) return 0;
    const unexplainedMs = fullMs - Math.min(PAUSES.times * this.#pauseMs, PAUSES.mostMs);
    return Math.max(bits * (SHRINK_AFTER_MS / Math.max(unexplainedMs, SHRINK_AFTER_MS)) ** 2, MIN_FRAME_BITS);
  }

  /** True once for each stall that needs a keyframe. It halves the rate, since a link that drops has no queue to show. */
  takeStall(nowMs: number): boolean {
    const reporting = nowMs - this.#heardMs < STALL_MS / 2;
    if (!reporting || this.overdueMs(nowMs) < STALL_MS || nowMs - this.#stall.atMs < 2 * STALL_MS)
      return false;
    this.#stall = { atMs: nowMs, before: { bitrate: this.bitrate, congestedMs: this.congestedMs } };
    this.congestedMs = nowMs;
    this.#setBitrate(this.bitrate / 2);
    return true;
  }

  sent(timestamp: number, bits: number, nowMs: number, limit = Number.POSITIVE_INFINITY): void {
    this.#sentBits += bits;
    this.#inFlight.push({ timestamp: timestamp >>> 0, sentMs: nowMs, totalBits: this.#sentBits });
    // A receiver that never reports must not cost memory.
    if (this.#inFlight.length > 1000) this.#inFlight.splice(1, 1);
    this.#lastSentMs = nowMs;
    this.#paidUntilMs = Math.max(this.#paidUntilMs, nowMs) + (1000 * bits) / Math.min(this.bitrate, limit);
    this.#paidUntilMs = Math.min(this.#paidUntilMs, nowMs + MAX_DEBT_MS);
  }

  /** A frame that has arrived stands for all before it. A report of nothing new shows that the way back works. */
  hear(arrivals: Arrival[], nowMs: number): void {
    const pauseMs = Math.min(Math.max(nowMs - this.#heardMs - 2 * REPORT_GAP_MS, 0), PAUSES.mostMs);
    this.#pauseMs += (pauseMs - this.#pauseMs) / PAUSES.reports;
    this.#heardMs = nowMs;
    for (const { timestamp, arrivalMs } of arrivals) {
      const index = Number.isFinite(arrivalMs)
        ? this.#inFlight.findIndex((sent) => sent.timestamp === timestamp)
        : -1;
      const sent = this.#inFlight.splice(0, index + 1).at(-1);
      if (sent) this.#arrive(sent, arrivalMs, nowMs);
    }
  }

  #arrive(sent: Sent, arrivalMs: number, nowMs: number): void {
    const history = this.#history;
    const previous = history.at(-1);
    while (history.length > MIN_HISTORY && (history[0] as Arrived).sentMs < sent.sentMs - HISTORY_MS)
      history.shift();
    const roundTripMs = nowMs - sent.sentMs;
    let delayMs = arrivalMs - sent.sentMs;
    this.#roundTripMs = roundTripMs;
    for (const earlier of history) {
      delayMs = Math.min(delayMs, earlier.arrivalMs - earlier.sentMs);
      this.#roundTripMs = Math.min(this.#roundTripMs, earlier.roundTripMs);
    }
    const queueMs = arrivalMs - sent.sentMs - delayMs;
    const busyMs = Math.max(0, Math.min(queueMs, arrivalMs - (previous?.arrivalMs ?? arrivalMs)));
    history.push({
      ...sent,
      arrivalMs,
      roundTripMs,
      queueMs,
      busyMs,
      bits: sent.totalBits - this.#arrivedBits,
    });
    this.#arrivedBits = sent.totalBits;
    if (sent.sentMs < this.#stall.atMs && queueMs < CALM_MS) Object.assign(this, this.#stall.before);
    this.#stall.before = undefined;
    if (!previous) return;

    const standingMs = Math.min(queueMs, previous.queueMs);
    const capacity = this.#capacity(arrivalMs);
    // After a stall, frames come much faster than they were sent, and the link is as wide as it was.
    const catchingUp = arrivalMs - previous.arrivalMs < (sent.sentMs - previous.sentMs) * CATCHING_UP;
    if (standingMs > CONGESTED_MS && !catchingUp) {
      this.congestedMs = nowMs;
      const leastBitrate = Math.min(this.bitrate, 4 * this.#sendingRate()) / 2;
      this.#setBitrate(Math.min(this.bitrate, Math.max(FULL_SHARE * capacity, leastBitrate)));
    } else if (standingMs < CALM_MS) {
      const grown = (rate: number): number =>
        this.bitrate * (1 + (rate * Math.min(sent.sentMs - previous.sentMs, 100)) / 1000);
      this.#setBitrate(Math.max(grown(GROWTH.slow), Math.min(grown(GROWTH.quick), GROWTH.share * capacity)));
    }
  }

  #capacity(arrivalMs: number): number {
    const recent = this.#history.filter(
      (each, index, all) => index >= all.length - 3 || each.arrivalMs > arrivalMs - CAPACITY_MS,
    );
    const sum = (field: "bits" | "busyMs"): number => recent.reduce((total, each) => total + each[field], 0);
    return (1000 * sum("bits")) / Math.max(sum("busyMs"), 1);
  }

  /** What was really sent of late, which for a still scene is far less than is allowed. */
  #sendingRate(): number {
    const [from, to] = [this.#history.at(-3), this.#history.at(-1)];
    return from && to ? (1000 * (to.totalBits - from.totalBits)) / Math.max(to.sentMs - from.sentMs, 1) : 0;
  }

  #setBitrate(bitrate: number): void {
    this.bitrate = Math.min(Math.max(bitrate, MIN_BITRATE), this.maxBitrate);
  }
}
