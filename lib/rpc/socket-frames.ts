/**
 * One Connect call on one WebSocket, opened at the method's own path. Binary frames are the bodies.
 * Text frames are JSON: a head from each side, then `end` when that side has no more body. An empty
 * object is the server's keepalive and the client's answer to it; only the server keeps time,
 * because a hidden tab's timers are throttled.
 */
export interface ControlFrame {
  headers?: [string, string][];
  status?: number;
  end?: true;
}

export const SOCKET_PROTOCOL = "reins.connect.v1";

export const KEEPALIVE_FRAME = "{}";
export const KEEPALIVE_MS = 2000;

/** A socket this quiet is dead: either end gives up on it. */
export const SILENCE_MS = 6000;

/** A sender waits while this much sits in its socket's own buffer. */
export const HIGH_WATER_BYTES = 256 << 10;

/** Frames received but not yet read. Credit keeps real calls far below it. */
export const MAX_UNREAD_FRAMES = 8192;

export function controlFrame(frame: ControlFrame): string {
  return JSON.stringify(frame);
}
