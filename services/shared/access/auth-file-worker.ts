import { parentPort, workerData } from "node:worker_threads";
import { changedFile, type KeyChange, readAuthFile } from "./auth-file.ts";

const { path, change }: { path: string; change?: KeyChange } = workerData;
parentPort?.postMessage(change ? changedFile(path, () => change) : readAuthFile(path));
