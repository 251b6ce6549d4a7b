/** Rewriting an auth file of a thousand keys takes long enough to delay a stop, so a thread of its own does it. */
import { parentPort, workerData } from "node:worker_threads";
import { changedFile, type KeyChange } from "../../shared/access/auth-file.ts";

export type ChangedFile = ReturnType<typeof changedFile>;

const { path, change }: { path: string; change: KeyChange } = workerData;
parentPort?.postMessage(changedFile(path, () => change));
