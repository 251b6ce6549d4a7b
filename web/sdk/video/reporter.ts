import { create } from "@bufbuild/protobuf";
import {
  type VideoStatus,
  type ViewerReport,
  ViewerReportSchema,
} from "../../../protocol/gen/reins/v1/camera_pb.ts";
import {
  LEAD_REPORT_MS,
  REPORT_MS,
  REPORTED_ARRIVALS,
  type RenditionName,
} from "../../../protocol/video/reports.ts";
import { TICKS_PER_MS, unwrap } from "../../../protocol/video/timestamp.ts";
import { every } from "../../../util/async/lifetime.ts";
import type { ReadonlyValue } from "../../../util/async/value.ts";

/** A page that does not lead is too slow once frames come this much later than they did, and each later than the last. */
const TOO_SLOW_MS = 200;
/** How fast the least delay is forgotten, for each frame. */
const FORGET_MS = 0.5;
const ASK_FOR_STAMP_MS = 90;
/** In a crowd each page reports less often, so that the robot hears about 20 reports a second in all. */
const CROWD = { eachMs: 50, mostMs: 10_000 };

export interface ReporterOptions {
  rendition: RenditionName;
  company: ReadonlyValue<unknown[]>;
  isMainView(): boolean;
  onStatus(status: VideoStatus): void;
  /** The router needs a report of each frame. The robot needs that only from the page that leads. */
  eachFrame: boolean;
  send(report: ViewerReport): void;
}

/** Tells the sender when each frame came, which is what its rate follows. */
export class Reporter {
  wantsKeyframe = false;
  /** The frame on the screen has no capture time until the sender answers, so it is asked sooner. */
  wantsStamp = false;
  readonly #options: ReporterOptions;
  #arrivals: { timestamp: number; arrivalMs: number }[] = [];
  #status: VideoStatus | undefined;
  #delay: { leastMs: number; lastMs: number; rises: number; timestamp?: number } = {
    leastMs: Infinity,
    lastMs: 0,
    rises: 0,
  };
  #tooSlow = false;
  #sentMs = 0;
  #askedMs = -Infinity;

  constructor(options: ReporterOptions, signal: AbortSignal) {
    this.#options = options;
    const quietMs = (): number =>
      Math.min(Math.max(options.company.get().length * CROWD.eachMs, REPORT_MS), CROWD.mostMs);
    this.#send();
    every(LEAD_REPORT_MS / 2, signal, () => {
      const intervalMs = this.#leads() ? LEAD_REPORT_MS : quietMs();
      if (performance.now() - this.#sentMs >= intervalMs || this.#stampIsDue()) this.#send();
    });
  }

  arrived(timestamp: number, arrivalMs: number): void {
    this.#arrivals = [...this.#arrivals, { timestamp: timestamp >>> 0, arrivalMs }].slice(-REPORTED_ARRIVALS);
    const { leastMs, lastMs, rises, timestamp: previous = timestamp } = this.#delay;
    const delayMs = arrivalMs - unwrap(timestamp, previous) / TICKS_PER_MS;
    // A larger step is a stall or a paused camera, and no queue.
    const rose = delayMs > lastMs && delayMs < lastMs + TOO_SLOW_MS;
    this.#delay = {
      leastMs: Math.min(leastMs + FORGET_MS, delayMs),
      lastMs: delayMs,
      rises: rose ? rises + 1 : 0,
      timestamp: unwrap(timestamp, previous),
    };
    const queueing = this.#delay.rises >= 2 && delayMs - leastMs > TOO_SLOW_MS;
    this.#tooSlow = queueing && !this.#leads() && !this.#options.rendition.small;
    if (this.#options.eachFrame || this.#leads() || this.#tooSlow || this.#stampIsDue()) this.#send();
    // The sender's own word on it would wait in the very queue that is the trouble.
    if (this.#tooSlow && this.#status) this.#options.onStatus({ ...this.#status, useSmall: true });
  }

  hear(status: VideoStatus): void {
    this.#status = status;
    this.#options.onStatus(status);
  }

  /** Until it is told otherwise, a page may be the lead. */
  #leads(): boolean {
    return this.#status?.leads ?? true;
  }

  #stampIsDue(): boolean {
    return this.wantsStamp && performance.now() - this.#askedMs >= ASK_FOR_STAMP_MS;
  }

  #send(): void {
    const { rendition, isMainView, send } = this.#options;
    this.#sentMs = performance.now();
    const wantsStatus = !this.#status || this.wantsStamp || this.#sentMs - this.#askedMs >= REPORT_MS;
    if (wantsStatus) this.#askedMs = this.#sentMs;
    const { wantsKeyframe } = this;
    send(
      create(ViewerReportSchema, {
        rendition,
        arrivals: this.#arrivals,
        mainView: isMainView(),
        wantsKeyframe,
        wantsStatus,
        tooSlow: this.#tooSlow,
      }),
    );
  }
}
