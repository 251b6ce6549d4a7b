import { type Command, InvalidArgumentError } from "commander";
import { flag, parseUrl, publicUrlFlag, stateFlag } from "../flags.ts";
import type { InviteCode } from "../invite.ts";
import { printEvent } from "../output.ts";

interface Flags {
  state: string;
  publicUrl?: string[];
  json?: boolean;
}

function parseCode(text: string): InviteCode {
  const [, secret, fingerprint] = /^([\da-f]{32})(?:\.([\w-]{43}))?$/.exec(text) ?? [];
  if (secret) return { secret, fingerprint };
  throw new InvalidArgumentError('Copy the whole line that "reins invite" printed.');
}

export function addJoinCommands(program: Command): void {
  program
    .command("invite")
    .description("on a hub: print the line that joins one robot to it, once")
    .argument("<id>", "the id in the robot's file")
    .addOption(publicUrlFlag())
    .addOption(stateFlag())
    .addOption(flag("--json", "print JSON lines"))
    .action(async (robot: string, { state, publicUrl, json }: Flags) => {
      const { invite } = await import("../invite.ts");
      const { url, code, command, notes } = await invite(state, robot, publicUrl?.[0]);
      if (json) return printEvent("invite", { robot, url, code });
      process.stderr.write(`${notes.join("\n")}\n`);
      process.stdout.write(`${command}\n`);
    });

  program
    .command("join")
    .description('on a robot: take the line from "reins invite", so that "reins run" needs no flag')
    .argument("<url>", "the hub", parseUrl)
    .argument("<code>", "the invite", parseCode)
    .addOption(stateFlag())
    .addOption(flag("--json", "print JSON lines"))
    .action(async (url: string, code: InviteCode, { state, json }: Flags) => {
      const robot = await (await import("../invite.ts")).joinHub(state, url, code);
      if (json) printEvent("joined", { robot, url });
      else
        process.stdout.write(
          `Joined ${url}. With "id: ${robot}" in the robot file, start it with: reins run\n`,
        );
    });
}
