import { networkInterfaces } from "node:os";
import type { ServeFlags } from "./flags.ts";

/** With --json, standard output carries these and nothing else. */
export function printEvent(event: string, facts: object): void {
  process.stdout.write(`${JSON.stringify({ event, ...facts })}\n`);
}

/** `pin` is left out where it does not sign in. */
export function printReady(flags: ServeFlags, ready: { url: string; robot?: string; pin?: string }): void {
  if (flags.json) return printEvent("ready", ready);
  const lines = [
    ready.robot ? `Robot "${ready.robot}" is ready.` : "The hub is ready.",
    ...[ready.url, ...lanUrls(ready.url, flags.host)].map(
      (url, index) => `  ${index ? "  or" : "Open"}  ${url}`,
    ),
    ready.pin ? `  PIN   ${ready.pin}` : '  Sign in with a key from "reins key add NAME --role driver".',
  ];
  process.stdout.write(`\n${lines.join("\n")}\n\n`);
}

function lanUrls(url: string, host: string | undefined): string[] {
  const { hostname, port } = new URL(url);
  if (hostname !== "127.0.0.1" || host === hostname) return [];
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  return addresses
    .filter(({ family, internal }) => family === "IPv4" && !internal)
    .map(({ address }) => `http://${address}:${port}`);
}

/** Resolves on Ctrl-C, SIGTERM or a closed terminal. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });
}
