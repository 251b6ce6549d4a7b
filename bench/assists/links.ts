/** When something sent on a link arrives. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readTrace } from "../video/trace.ts";

const ONE_WAY_MS = 20;

/** Each direction gives the time at which that many packets, sent at a time, have arrived. */
export const GOOD_LINK = { name: "good", up: (ms) => ms + ONE_WAY_MS, down: (ms) => ms + ONE_WAY_MS };

function replayed(trace: number[]) {
  const lapMs = trace.at(-1);
  return (sentMs: number, packets = 1): number => {
    const intoLapMs = sentMs % lapMs;
    let [low, high] = [0, trace.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (trace[middle] < intoLapMs) low = middle + 1;
      else high = middle;
    }
    const last = low + packets - 1;
    return (
      sentMs - intoLapMs + Math.floor(last / trace.length) * lapMs + trace[last % trace.length] + ONE_WAY_MS
    );
  };
}

/** The robot is the phone: its picture and beacons go up, and commands come down. */
export function recordedLinks(folder: string) {
  const names = readdirSync(folder).flatMap((file) => /^(.*)\.up\.gz$/.exec(file)?.[1] ?? []);
  const direction = (name, way) => replayed(readTrace(join(folder, `${name}.${way}.gz`)));
  return names.sort().map((name) => ({ name, up: direction(name, "up"), down: direction(name, "down") }));
}
