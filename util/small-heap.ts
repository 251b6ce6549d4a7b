import { setFlagsFromString } from "node:v8";

/**
 * V8 sizes its heap for the machine: up to 128 MB for new objects, and up to four times what is alive for the rest.
 * A robot's computer has other work. Call this early in a process of Reins's own, and never in a user's program.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=30");
}
