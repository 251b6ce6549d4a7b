import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import getPort from "get-port";
import { defer, tempFolder } from "./cleanup.ts";

/** A real Valkey on loopback that keeps its data over `kill` and `start`. */
export async function startValkey() {
  const [port, folder] = [await getPort(), tempFolder()];
  const args = [
    "--port",
    `${port}`,
    "--bind",
    "127.0.0.1",
    "--dir",
    folder,
    "--appendonly",
    "yes",
    "--appendfsync",
    "always",
  ];
  let child;
  const start = () =>
    new Promise((resolve, reject) => {
      child = spawn("valkey-server", args, { stdio: ["ignore", "pipe", "inherit"] }).on("error", reject);
      child.stdout.on("data", (text) => text.includes("Ready to accept") && resolve());
    });
  const kill = async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  };
  const loseData = async () => {
    await kill();
    rmSync(join(folder, "appendonlydir"), { recursive: true });
    await start();
  };
  await start();
  defer(kill);
  return { url: `redis://127.0.0.1:${port}`, start, kill, loseData };
}
