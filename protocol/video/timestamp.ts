/** A frame's capture time travels as its timestamp: the robot's clock in RTP's ticks, by every carrier. */

export const TICKS_PER_MS = 90;
/** RTP keeps 32 bits of a timestamp, which is 13 hours. */
export const RTP_PERIOD = 2 ** 32;

export function captureMsOf(timestamp: number): number {
  return Math.floor(timestamp / TICKS_PER_MS);
}

/** The whole timestamp with these low 32 bits that is nearest to a known one. */
export function unwrap(rtpTimestamp: number, near: number): number {
  return rtpTimestamp + Math.round((near - rtpTimestamp) / RTP_PERIOD) * RTP_PERIOD;
}
