/** Loaded into each of the soak's Node processes. On SIGUSR2 it writes how much is alive after a full collection. */
import { writeFileSync } from "node:fs";
import { Session } from "node:inspector/promises";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";

async function report() {
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  const { heapUsed, external } = process.memoryUsage();
  writeFileSync(join(process.env.SOAK_FOLDER, `heap-${process.pid}`), `${(heapUsed + external) / 1e6}`);
  session.disconnect();
}

if (isMainThread) process.on("SIGUSR2", report);
