import { type Command, InvalidArgumentError, Option } from "commander";
import type { KeyEntry } from "../../services/shared/access/auth-file.ts";
import { flag, listOf, stateFlag, valkeyFlag } from "../flags.ts";
import { printEvent } from "../output.ts";

interface KeyFlags extends Pick<KeyEntry, "role" | "robots" | "scopes" | "expires"> {
  maxSpeed?: number;
  state: string;
  valkey?: string;
  json?: boolean;
}

const ROLES: KeyEntry["role"][] = ["viewer", "driver", "admin", "robot"];
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3600_000, d: 24 * 3600_000 };

const authFile = () => import("../../services/shared/access/auth-file.ts");
const allKeys = () => import("../keys.ts");

function parseSpeed(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a speed above 0 in m/s, such as 0.2.");
}

/** Returns the time at which the lifetime ends. */
function parseLifetime(text: string): string {
  const [, count, unit = ""] = /^(\d{1,5}(?:\.\d+)?)([smhd])$/.exec(text) ?? [];
  const lifetimeMs = Number(count) * (UNIT_MS[unit] ?? 0);
  if (lifetimeMs > 0) return new Date(Date.now() + lifetimeMs).toISOString();
  throw new InvalidArgumentError("Give a time from now with its unit, such as 90s, 30m, 8h or 7d.");
}

export function addKeyCommand(program: Command): void {
  const key = program.command("key").description("edit the hub's keys");
  const subcommand = (usage: string, description: string): Command =>
    key
      .command(usage)
      .description(description)
      .addOption(stateFlag())
      .addOption(flag("--json", "print JSON lines"));

  subcommand("add <name>", "make a key in the auth file and print it, once")
    .addOption(new Option("--role <role>", "what the key may do").choices(ROLES).makeOptionMandatory())
    .option(
      "--robots <a,b>",
      "the robots it reaches (default: all; for a robot's key, its name)",
      listOf(String),
    )
    .option("--scopes <x,y>", 'such as "reset", to clear an emergency stop', listOf(String))
    .option(
      "--max-speed <m/s>",
      "its top speed; it cannot send goals or whatever else moves a robot",
      parseSpeed,
    )
    .option("--expires <time>", "how long it lasts, such as 30m, 8h or 7d (default: for ever)", parseLifetime)
    .action(async (name: string, { state, json, role, robots, scopes, maxSpeed, expires }: KeyFlags) => {
      const { addKey, authFilePath } = await authFile();
      const secret = addKey(authFilePath(state), {
        name,
        role,
        robots,
        scopes,
        max_speed: maxSpeed,
        expires,
      });
      if (json) printEvent("key", { name, key: secret, expires });
      else process.stdout.write(`${secret}\n`);
    });

  subcommand("list", "list the keys")
    .addOption(valkeyFlag())
    .action(async ({ state, valkey, json }: KeyFlags) => {
      const { hasExpired } = await authFile();
      for (const key of await (await allKeys()).listKeys(state, valkey)) {
        const { name, role, robots, scopes, max_speed, expires } = key;
        const facts = [
          name,
          role,
          `robots: ${robots?.join(",") ?? "all"}`,
          `scopes: ${scopes?.join(",") || "none"}`,
          ...(max_speed === undefined ? [] : [`max speed: ${max_speed} m/s`]),
          ...(expires === undefined ? [] : [`${hasExpired(key) ? "expired" : "expires"}: ${expires}`]),
        ];
        if (json) printEvent("key", { name, role, robots, scopes, max_speed, expires });
        else process.stdout.write(`${facts.join("\t")}\n`);
      }
    });

  subcommand("remove <name>", "remove a key, which ends its sessions")
    .addOption(valkeyFlag())
    .action(async (name: string, { state, valkey }: KeyFlags) =>
      (await allKeys()).removeKeyNamed(name, state, valkey),
    );
}
