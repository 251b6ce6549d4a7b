/**
 * V8 sizes its heap for the machine: up to 128 MB for new objects, and up to four times what is alive for the rest.
 * A robot's computer has other work. These are for Reins's own processes, and never for a user's program.
 *
 * V8 refuses cached code that was compiled under other flags. Node keeps a cache for each set of flags on its command
 * line, but only one for all processes that change theirs later, which then overwrite each other's code at every start.
 */
import { setFlagsFromString } from "node:v8";

const SLOW_GROWTH = "--heap-growing-percent=30";

/** For a child's command line. */
export const SMALL_HEAP_ARGS = ["--max-semi-space-size=4", SLOW_GROWTH];

/** For a child's environment. glibc would give each of its threads a heap of its own, whose free space no other can use. */
export const SMALL_HEAP_ENV = { MALLOC_ARENA_MAX: "2" };

/** For the process that the user has started. Call it before the imports, which grow the space for new objects to 32 MB. */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString(SLOW_GROWTH);
}

/** For a hub of many robots, on which a small space for new objects costs a quarter of a core. Call it after the imports. */
export function keepHeapModerate(): void {
  setFlagsFromString("--heap-growing-percent=60");
}
