import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { extname } from "node:path";
import type { HelpRule } from "../../../protocol/help.ts";
import type { SiteOptions } from "../../../protocol/site-options.ts";
import { after } from "../../../util/async/lifetime.ts";
import type { Log } from "../../../util/log.ts";
import { SMALL_HEAP_ARGS, SMALL_HEAP_ENV } from "../../../util/small-heap.ts";
import { PASSPHRASE_VARIABLE } from "../passphrase.ts";
import type { HubTarget } from "./hub.ts";

/** The hub's program, as source or as built. package.json names it, so the library need not know the command. */
const ENTRY = createRequire(import.meta.url).resolve(`#own-hub${extname(import.meta.url)}`);
const RESTART_MS = 500;
const EXIT_TIMEOUT_MS = 5000;

/** How the robot's own hub serves. */
export interface ServeOptions extends SiteOptions {
  /** 7780 by default; 0 picks free ports for everything. */
  port?: number;
  /** All interfaces by default. */
  host?: string;
  /** False runs without LiveKit: cameras travel as JPEG. */
  rtc?: boolean;
  /** Serves /metrics and /readyz. Off by default. */
  privatePort?: number;
  /** The most cameras that the encoder farm encodes at once. Two for each core by default. */
  farmCameras?: number;
  /** The hosts and ranges whose RTSP cameras the farm may pull. None by default. */
  farmPull?: string[];
  /** The conditions for which the hub asks for help on a robot's behalf. All by default. */
  helpRules?: (HelpRule | "none")[];
}

/** To the hub's process, as its one argument. `keepPort` is the port of an earlier run. */
export interface OwnHubOptions extends ServeOptions {
  robot: string;
  state: string;
  keepPort?: number;
}

/** How other machines reach a hub. */
export interface HubAddresses {
  urls: string[];
  /** The SHA-256 of its own authority's certificate, if browsers get a certificate from that. */
  fingerprint?: string;
}

/** From the hub's process, once. */
export type OwnHubReport = (HubTarget & { addresses: HubAddresses }) | { error: string };

export interface OwnHub extends HubTarget {
  addresses: HubAddresses;
  /** Resolves when the hub and its children have exited. */
  close(): Promise<void>;
}

/** Runs a hub for this robot in a child process, and starts it again if it dies. */
export async function startOwnHub(order: OwnHubOptions, log: Log): Promise<OwnHub> {
  const life = new AbortController();
  let child = launch(order);
  const report = await Promise.race([
    once(child, "message").then(([message]) => message as OwnHubReport),
    once(child, "exit").then(() => ({ error: "the hub's process ended before it was ready" })),
  ]);
  if ("error" in report) throw new Error(report.error);

  const supervise = (): void => {
    child.on("message", (again: OwnHubReport) => "error" in again && log.error(again.error));
    child.on("error", (error) => log.error(`the hub's process failed: ${error.message}`));
    // A fork that fails gives "close" and no "exit".
    child.once("close", (code, signal) =>
      after(RESTART_MS, life.signal, () => {
        log.warn({ code, signal }, "the hub's process ended; starting it again");
        child = launch({ ...order, keepPort: Number(report.url.split(":").at(-1)) });
        supervise();
      }),
    );
  };
  supervise();

  const close = async (): Promise<void> => {
    life.abort();
    if (child.exitCode !== null || child.signalCode !== null) return;
    const killer = setTimeout(() => child.kill("SIGKILL"), EXIT_TIMEOUT_MS);
    child.kill();
    await once(child, "exit");
    clearTimeout(killer);
  };
  return { ...report, own: true, close };
}

function launch(order: OwnHubOptions): ChildProcess {
  const env = { ...SMALL_HEAP_ENV, ...process.env, [PASSPHRASE_VARIABLE]: undefined };
  return fork(ENTRY, [JSON.stringify(order)], {
    env,
    execArgv: SMALL_HEAP_ARGS,
    stdio: ["ignore", 2, 2, "ipc"],
  });
}
