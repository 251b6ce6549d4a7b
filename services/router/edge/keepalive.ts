import { KEEPALIVE_MS, SILENCE_MS } from "../../../protocol/rpc/socket-frames.ts";
import { after } from "../../../util/async/lifetime.ts";
import type { Clock } from "../../../util/clock.ts";

/** A probe that is due this soon goes now. */
const SLACK_MS = 100;
/** Silence is counted in probes, so that a pause of this process is not taken for the caller's. */
const MAX_UNANSWERED = SILENCE_MS / KEEPALIVE_MS + 1;

interface KeepaliveOptions {
  probe(): void;
  giveUp(): void;
  now: Clock;
  signal: AbortSignal;
}

/** Probes a socket that has been quiet in either direction. One with messages going both ways needs no probe. */
export class Keepalive {
  readonly #options: KeepaliveOptions;
  #heardMs: number;
  #sentMs: number;
  #unanswered = 0;

  constructor(options: KeepaliveOptions) {
    this.#options = options;
    this.#heardMs = options.now();
    this.#sentMs = this.#heardMs;
    this.#check();
  }

  heard(): void {
    this.#heardMs = this.#options.now();
    this.#unanswered = 0;
  }

  sent(): void {
    this.#sentMs = this.#options.now();
  }

  #check(): void {
    const { probe, giveUp, now, signal } = this.#options;
    const dueInMs = Math.min(this.#heardMs, this.#sentMs) + KEEPALIVE_MS - now();
    const due = dueInMs < SLACK_MS;
    if (due && ++this.#unanswered > MAX_UNANSWERED) return giveUp();
    if (due) probe();
    after(due ? KEEPALIVE_MS : Math.ceil(dueInMs), signal, () => this.#check());
  }
}
