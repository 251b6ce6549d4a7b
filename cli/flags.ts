import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { HELP_RULES, type HelpRule } from "../protocol/help.ts";
import type { HubTarget } from "../robot/bridge/link/hub.ts";
import type { ServeOptions } from "../robot/bridge/link/own-hub.ts";
import { stateFolder } from "../robot/state-folder.ts";
import { DEFAULT_PORT, DEFAULT_PRIVATE_PORT } from "./ports.ts";

export interface ServeFlags extends ServeOptions {
  state: string;
  json?: boolean;
}

export interface RobotFlags extends ServeFlags {
  /** URLs, and "local" for the robot's own. */
  hub?: string[];
  keyFile?: string;
  hubAuthority?: string;
  open: boolean;
  wait?: boolean;
  record?: string;
}

/** An option that its REINS_* variable sets too: --serve-dir is REINS_SERVE_DIR, --no-rtc is REINS_NO_RTC. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `REINS_${option.name().replaceAll("-", "_").toUpperCase()}`;
  // Commander takes a switch as on whenever its variable exists.
  const off = option.required ? /^$/ : /^(|0|false|no|off)$/i;
  if (off.test(process.env[variable] ?? "")) delete process.env[variable];
  return option.env(variable);
}

export function stateFlag(): Option {
  return flag("--state <dir>", "the folder for the PIN, secrets, latch and auth file")
    .default(stateFolder(), "~/.local/state/reins")
    .argParser((folder) => stateFolder(folder));
}

export function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

function parseCount(text: string): number {
  if (/^\d{1,6}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

export function parseUrl(text: string): string {
  const url = URL.parse(text);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url.href.replace(/\/$/, "");
  throw new InvalidArgumentError("Give an address that starts with http:// or https://.");
}

export function publicUrlFlag(): Option {
  return flag(
    "--public-url <url>",
    "the address that others dial, if it is not this machine's own",
  ).argParser(listOf(parseUrl));
}

export function valkeyFlag(): Option {
  return flag("--valkey <url>", "the hub's Valkey, if it has one");
}

export function hubAuthorityFlag(): Option {
  return flag("--hub-authority <file>", "that hub's authority.crt, if it has its own certificate");
}

export function readAuthority(path: string): string {
  try {
    return new X509Certificate(readFileSync(path)).toString();
  } catch (error) {
    throw new Error(`--hub-authority ${path} is no certificate: ${(error as Error).message}`);
  }
}

function parseBasePath(text: string): string {
  return (text.match(/[^/]+/g) ?? []).map((part) => `/${part}`).join("");
}

function parseHelpRule(name: string): HelpRule | "none" {
  const rule = ([...HELP_RULES, "none"] as const).find((known) => known === name);
  if (rule) return rule;
  throw new InvalidArgumentError(`Give "none", or some of ${HELP_RULES.join(",")}.`);
}

/** For a flag that may be repeated, or hold a list with commas. */
export function listOf<T>(parse: (text: string) => T): (text: string, earlier: T[] | undefined) => T[] {
  return (text, earlier = []) => [...earlier, ...(text.match(/[^,\s]+/g) ?? []).map(parse)];
}

export function addServeFlags(command: Command): Command {
  const privatePort = `for metrics and calls between services (default: ${DEFAULT_PRIVATE_PORT} with --valkey, else off)`;
  const origin = (text: string): string => new URL(parseUrl(text)).origin;
  return command
    .addOption(
      flag("--port <port>", "the public port; 0 picks free ports for everything")
        .default(DEFAULT_PORT)
        .argParser(parsePort),
    )
    .addOption(flag("--host <address>", "the address to listen on (default: all)"))
    .addOption(stateFlag())
    .addOption(flag("--no-rtc", "run without LiveKit: video travels through the router"))
    .addOption(flag("--serve-dir <dir>", "serve your own pages; the cockpit moves to /cockpit/"))
    .addOption(
      flag("--allow-origin <url>", "another site whose pages may call the hub").argParser(listOf(origin)),
    )
    .addOption(
      flag("--map-tiles <source>", "the street map: a PMTiles file, or a tile address (default: a grid)"),
    )
    .addOption(flag("--map-attribution <text>", "the credit for those tiles"))
    .addOption(publicUrlFlag())
    .addOption(flag("--plain-http", "serve other machines without encryption"))
    .addOption(
      flag(
        "--tls-cert <file>",
        "a PEM certificate chain, in place of the hub's own; it is read again when it changes",
      ),
    )
    .addOption(flag("--tls-key <file>", "its PEM key"))
    .addOption(
      flag("--trust-proxy <range>", "a reverse proxy whose forwarded addresses count").argParser(
        listOf(String),
      ),
    )
    .addOption(
      flag("--base-path <path>", "a sub-path that the proxy does not remove").argParser(parseBasePath),
    )
    .addOption(flag("--private-port <port>", privatePort).argParser(parsePort))
    .addOption(
      flag(
        "--farm-cameras <n>",
        "the most cameras that one farm worker encodes (default: 2 a core)",
      ).argParser(parseCount),
    )
    .addOption(
      flag("--farm-pull <range>", "a host or range whose RTSP cameras the farm may pull").argParser(
        listOf(String),
      ),
    )
    .addOption(
      flag(
        "--help-rules <a,b>",
        `what makes a help request, or "none" (default: ${HELP_RULES.join(",")})`,
      ).argParser(listOf(parseHelpRule)),
    )
    .addOption(flag("--json", "print events as JSON lines"));
}

export function addRobotFlags(command: Command): Command {
  const hub = (text: string): string => (text === "local" ? text : parseUrl(text));
  return addServeFlags(command)
    .addOption(
      flag("--hub <url>", 'a hub to dial in place of the robot\'s own; add "local" for both').argParser(
        listOf(hub),
      ),
    )
    .addOption(flag("--key-file <file>", "the robot's key for that hub, if REINS_KEY does not hold it"))
    .addOption(hubAuthorityFlag())
    .addOption(flag("--wait", "keep trying a hub that has never answered"))
    .addOption(flag("--no-open", "do not open the browser"))
    .addOption(flag("--record <dir>", "write a black box in MCAP"));
}

/**
 * The hubs that the flags name: how the robot's own serves, if it has one, and the others. The hub that the robot has
 * joined is the default, and needs no key when it is named.
 */
export function hubsOf(
  flags: RobotFlags,
  joined?: HubTarget,
): { serve: ServeOptions | undefined; remote: HubTarget[] } {
  const { hub = [joined?.url ?? "local"], keyFile, hubAuthority } = flags;
  const targetOf = (url: string): HubTarget => {
    if (url === joined?.url) return joined;
    const key = (keyFile ? readFileSync(keyFile, "utf8") : (process.env.REINS_KEY ?? "")).trim();
    if (/^[\w.-]+$/.test(key)) return { url, key, authority: hubAuthority && readAuthority(hubAuthority) };
    throw new Error(
      "auth_failed: another hub needs this robot's key, and nothing else, in REINS_KEY or --key-file. " +
        'Make one on the hub with "reins key add ROBOT --role robot", or use "reins invite ROBOT".',
    );
  };
  return {
    serve: hub.includes("local") ? flags : undefined,
    remote: [...new Set(hub)].filter((url) => url !== "local").map(targetOf),
  };
}
