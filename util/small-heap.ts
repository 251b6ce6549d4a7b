import { setFlagsFromString } from "node:v8";

/** For Node's command line. The space for new objects has grown to 32 MB by the time that a program's imports have loaded. */
export const SMALL_HEAP_ARGS = ["--max-semi-space-size=4"];

/**
 * V8 sizes its heap for the machine: up to 128 MB for new objects, and up to four times what is alive for the rest.
 * A robot's computer has other work. Call this early in a process of Reins's own, and never in a user's program.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
}

/** For a hub of many robots, on which a small space for new objects costs a quarter of a core. */
export function keepHeapModerate(): void {
  setFlagsFromString("--heap-growing-percent=60");
}
