/** Lets `maxHz` events a second through, and up to `burstMs` worth at once. */
export class RateLimit {
  /** When everything let through so far is paid for. */
  #paidMs = Number.NEGATIVE_INFINITY;

  take(maxHz: number, nowMs: number, burstMs = 1000): boolean {
    const intervalMs = 1000 / maxHz;
    const owedMs = Math.max(this.#paidMs - nowMs, 0);
    if (owedMs > Math.max(burstMs - intervalMs, 0)) return false;
    this.#paidMs = nowMs + owedMs + intervalMs;
    return true;
  }

  /** Whether it is as good as a new one. */
  rested(nowMs: number): boolean {
    return this.#paidMs <= nowMs;
  }
}
