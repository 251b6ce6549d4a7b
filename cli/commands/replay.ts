import { accessSync, constants } from "node:fs";
import { extname, resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { ReplayConfig } from "../../robot/adapters/mcap/main.ts";
import { addRobotFlags, flag, type RobotFlags } from "../flags.ts";

function parseSpeed(text: string): number {
  if (Number(text) >= 0.01 && Number(text) <= 1000) return Number(text);
  throw new InvalidArgumentError("Give a number from 0.01 to 1000.");
}

export function addReplayCommand(program: Command): void {
  const command = program
    .command("replay")
    .description("show a recording as a live robot, in a loop")
    .argument("<file>", "an MCAP file, or a video")
    .addOption(flag("--speed <factor>", "2 plays twice as fast").default(1).argParser(parseSpeed))
    .addOption(flag("--id <id>", "the robot's id").default("replay"));
  addRobotFlags(command).action(async (file: string, flags: RobotFlags & Omit<ReplayConfig, "path">) => {
    accessSync(file, constants.R_OK);
    const { runDaemon } = await import("../daemon.ts");
    const { id, speed } = flags;
    await runDaemon(flags, {
      id,
      pin: "everywhere",
      entry: new URL(`../../robot/adapters/mcap/main${extname(import.meta.url)}`, import.meta.url),
      config: { id, path: resolve(file), speed } satisfies ReplayConfig,
    });
  });
}
