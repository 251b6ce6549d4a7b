import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serveDaemon } from "../../index.ts";
import { type Body, bodyMethods } from "./body.ts";
import { configMethods } from "./config.ts";
import { updaterMethods } from "./updater.ts";

export interface DaemonOptions extends Body {
  /** The updater refuses to restart the robot while this is true. */
  remoteSessionActive(): boolean;
}

export interface Daemons {
  /** For the bridge's `api.sockets`. */
  sockets: Record<"robot" | "config" | "update", string>;
  close(): Promise<void>;
}

/** Starts the simulated robot's three daemons, each on a unix socket of its own. */
export async function startDaemons(options: DaemonOptions): Promise<Daemons> {
  const folder = mkdtempSync(join(tmpdir(), "reins-sim-"));
  const life = new AbortController();
  const sockets = {
    robot: join(folder, "robotd.sock"),
    config: join(folder, "configd.sock"),
    update: join(folder, "updaterd.sock"),
  };
  await serveDaemon(sockets.robot, bodyMethods(options), life.signal);
  await serveDaemon(sockets.config, configMethods(), life.signal);
  await serveDaemon(sockets.update, updaterMethods(options.remoteSessionActive), life.signal);
  return {
    sockets,
    async close() {
      life.abort();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
