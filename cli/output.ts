import { styleText } from "node:util";
import { renderUnicodeCompact } from "uqr";
import type { HubAddresses } from "../robot/bridge/link/own-hub.ts";
import { escapeUnprintable } from "../util/escape.ts";
import type { ServeFlags } from "./flags.ts";

/** With --json, standard output carries these and nothing else. */
export function printEvent(event: string, facts: object): void {
  process.stdout.write(`${escapeUnprintable(JSON.stringify({ event, ...facts }))}\n`);
}

/** `pin` is left out where it does not sign in, and `addresses` where the hub runs elsewhere. `key` is the demo fleet's. */
export function printReady(
  flags: ServeFlags,
  ready: { url: string; robot?: string; pin?: string; key?: string },
  addresses?: HubAddresses,
): void {
  const url = addresses ? browserUrl(flags, ready.url) : (flags.publicUrl?.[0] ?? ready.url);
  if (flags.json) return printEvent("ready", { ...ready, url, ...addresses });
  const urls = new Set(flags.publicUrl ?? [url, ...(addresses?.urls ?? [])]);
  const lines = [
    ready.robot ? `Robot "${ready.robot}" is ready.` : "The hub is ready.",
    ...[...urls].map((url, index) => `  ${index ? "  or" : "Open"}  ${url}`),
    ready.pin
      ? `  PIN   ${ready.pin}`
      : ready.key
        ? `  Key   ${ready.key}\n  Press "Use a key" to sign in with it.`
        : '  Sign in with a key from "reins key add NAME --role driver" on the hub.',
  ];
  const [forPhone] = addresses?.urls ?? [];
  if (forPhone && addresses?.fingerprint) {
    lines.push(
      "",
      "A browser warns until it trusts this hub's authority, whose SHA-256 fingerprint is",
      `  ${addresses.fingerprint.slice(0, 48)}`,
      `  ${addresses.fingerprint.slice(48)}`,
    );
  }
  if (forPhone && new URL(forPhone).hostname !== "localhost") lines.push("", qrCode(forPhone));
  process.stdout.write(`\n${lines.join("\n")}\n\n`);
}

/** White on black, whatever the terminal's own colours: the library draws the light modules. */
function qrCode(url: string): string {
  const rows = renderUnicodeCompact(url, { border: 2 }).split("\n");
  return rows.map((row) => `  ${styleText(["whiteBright", "bgBlack"], row)}`).join("\n");
}

/** With a certificate from --tls-cert, people use it on this machine too. */
export function browserUrl({ tlsCert }: ServeFlags, url: string): string {
  return tlsCert ? url.replace(/^http:/, "https:") : url;
}

/** Resolves on Ctrl-C, SIGTERM or a closed terminal. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });
}
