/**
 * The process that writes one incident's file. A thread would leave its tens of megabytes with the bridge's allocator,
 * and could not give way to the driver's picture.
 */
import { getPriority, setPriority } from "node:os";
import { json } from "node:stream/consumers";
import { type ExtractAnswer, type ExtractJob, extract } from "./extract.ts";

setPriority(Math.min(getPriority() + 5, 19));
const answer: ExtractAnswer = await extract((await json(process.stdin)) as ExtractJob).catch(
  ({ message, code }: NodeJS.ErrnoException) => ({ outcome: "failed", message, code }),
);
process.stdout.write(JSON.stringify(answer));
