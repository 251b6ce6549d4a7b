#!/usr/bin/env node
/** The `reins` command. Each command imports its parts only when it runs, so the supervising process stays small. */
import "../util/native-base64.ts";
import { enableCompileCache } from "node:module";
import { Command } from "commander";
import { escapeUnprintable } from "../util/escape.ts";
import { cacheFolder } from "../util/install/cache.ts";
import { VERSION } from "../util/package.ts";
import { keepHeapSmall } from "../util/small-heap.ts";
import { flushStandardStreams } from "../util/standard-streams.ts";
import { addDemoCommand } from "./commands/demo.ts";
import { addExportCommand } from "./commands/export.ts";
import { addHubCommand } from "./commands/hub.ts";
import { addJoinCommands } from "./commands/join.ts";
import { addKeyCommand } from "./commands/key.ts";
import { addReplayCommand } from "./commands/replay.ts";
import { addRobotFileCommands } from "./commands/robot-file.ts";
import { addServiceCommand } from "./commands/service.ts";
import { addSetupCommands } from "./commands/setup.ts";

const SUPERVISORS = ["run", "demo", "replay"];

// Later starts, and child processes, reuse the compiled code. Node runs without a cache that it cannot write.
process.env.NODE_COMPILE_CACHE ??= cacheFolder("compiled");
enableCompileCache(process.env.NODE_COMPILE_CACHE);

const program = new Command("reins")
  .description("See and drive a robot from a browser")
  .version(VERSION)
  .hook("preAction", (_program, command) => {
    if (SUPERVISORS.includes(command.name())) keepHeapSmall();
    // Child processes log as this one does.
    if (command.opts().json) process.env.REINS_JSON = "1";
  });

addDemoCommand(program);
addRobotFileCommands(program);
addReplayCommand(program);
addExportCommand(program);
addHubCommand(program);
addKeyCommand(program);
addJoinCommands(program);
addServiceCommand(program);
addSetupCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(
    `reins: ${escapeUnprintable(error instanceof Error ? error.message : String(error))}\n`,
  );
  process.exitCode = 1;
}
await flushStandardStreams();
// Once what was printed has gone out, no socket to a dead peer keeps the process alive.
process.stdout.write("", () => process.exit());
