import type { Header } from "./types.ts";

/** A stamp further than this from a clock is not of that clock, and may run at any rate. */
const SAME_CLOCK_MS = 600_000;
/** A sender's clock may run this much slower than the robot's, as when NTP slews it. */
const DRIFT = 1.0005;

/** The clocks, as a picture arrives. */
export interface Arrival {
  monotonicMs: number;
  wallMs: number;
  /** Undefined unless the robot runs on simulated time. */
  simulatedMs?: number;
}

interface Stamped {
  header?: Header;
  timestamp?: Header["stamp"];
  utime?: bigint;
}

/** NaN for a message with no stamp. */
function stampMsOf({ header, timestamp, utime }: Stamped): number {
  const stamp = header?.stamp ?? timestamp;
  if (stamp?.sec === undefined) return Number(utime) / 1000;
  return Number(stamp.sec) * 1000 + Number(stamp.nanosec ?? stamp.nsec ?? 0) / 1e6;
}

/**
 * Returns what tells when each picture of one subscription was taken, on the monotonic clock.
 *
 * Simulated time is one clock for all, so there the stamp gives the age. A wall clock may be another machine's,
 * so the quickest picture counts as new and the others as that much later. A stamp that is of neither clock,
 * or that has not advanced, says nothing, and its picture counts as new.
 */
export function captureTimer(): (message: unknown, arrival: Arrival) => number {
  let last = { stampMs: Number.NaN, captureMs: Number.NEGATIVE_INFINITY };
  return (message, { monotonicMs, wallMs, simulatedMs = Number.NaN }) => {
    const stampMs = stampMsOf(message as Stamped);
    const isOf = (clockMs: number): boolean =>
      stampMs > last.stampMs && Math.abs(clockMs - stampMs) < SAME_CLOCK_MS;
    let captureMs = monotonicMs;
    // H.264 needs times that rise.
    if (isOf(simulatedMs)) captureMs = Math.max(monotonicMs - (simulatedMs - stampMs), last.captureMs + 1);
    else if (isOf(wallMs)) captureMs = last.captureMs + (stampMs - last.stampMs) * DRIFT;
    last = { stampMs, captureMs: Math.min(captureMs, monotonicMs) };
    return last.captureMs;
  };
}
