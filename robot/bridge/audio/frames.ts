import type { Pcm } from "./types.ts";

/** Cuts sound into frames. Each has a buffer of its own, since rtc-node ignores a view's offset. */
export function framer(frameSamples: number, onFrame: Pcm): Pcm {
  let frame = new Int16Array(frameSamples);
  let filled = 0;
  return (samples) => {
    for (let at = 0; at < samples.length; ) {
      const part = samples.subarray(at, at + frameSamples - filled);
      frame.set(part, filled);
      at += part.length;
      filled += part.length;
      if (filled < frameSamples) return;
      onFrame(frame);
      frame = new Int16Array(frameSamples);
      filled = 0;
    }
  };
}

/** Hands frames on in order, one at a time. Past the limit the oldest is dropped. `take` must not reject. */
export function inTurn(maxFrames: number, take: (frame: Int16Array) => Promise<void>): Pcm {
  const waiting: Int16Array[] = [];
  let busy = false;
  const drain = async (): Promise<void> => {
    busy = true;
    for (let frame = waiting.shift(); frame; frame = waiting.shift()) await take(frame);
    busy = false;
  };
  return (frame) => {
    if (waiting.push(frame) > maxFrames) waiting.shift();
    if (!busy) void drain();
  };
}
