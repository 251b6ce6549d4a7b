/** The worker thread that writes one incident's file. An error ends it, and reaches the thread that started it. */
import { parentPort, workerData } from "node:worker_threads";
import { extract } from "./extract.ts";

parentPort?.postMessage(await extract(workerData));
