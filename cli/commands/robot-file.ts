import { existsSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { extname, resolve } from "node:path";
import type { Command, Option } from "commander";
import { addRobotFlags, flag, type RobotFlags } from "../flags.ts";

const DEFAULT_FILE = "robot.yaml";

export function lcmSchemasFlag(): Option {
  return flag("--lcm-schemas <path>", "an .lcm file, or a folder of them; may be repeated").argParser(
    (path, earlier: string[] = []) => [...earlier, resolve(path)],
  );
}

export function addRobotFileCommands(program: Command): void {
  const withFile = (name: string): Command =>
    program.command(name).argument("[file]", "the robot file", DEFAULT_FILE);
  addRobotFlags(withFile("run")).description("put the robot that a file describes online").action(run);
  withFile("init")
    .description("look at this machine's ROS 2, LCM and cameras, and write a robot file")
    .addOption(flag("--id <id>", "the robot's id (default: this machine's name)"))
    .addOption(lcmSchemasFlag())
    .action(init);
  withFile("check").description("say what is wrong with a robot file").action(check);
}

async function run(path: string, flags: RobotFlags): Promise<void> {
  const [{ readRobotFile }, { motorsOf }, { streamEntries, streamOpener }, { runDaemon }] = await Promise.all(
    [
      import("../../robot/file/read.ts"),
      import("../../robot/file/motors.ts"),
      import("../../robot/file/streams.ts"),
      import("../daemon.ts"),
    ],
  );
  const { file, warnings } = readRobotFile(path);
  const log = (await import("../../util/log.ts")).createLog("robot file");
  for (const warning of warnings) log.warn(warning);
  await runDaemon(flags, {
    id: file.id,
    pin: file.pin,
    entry: new URL(`../../robot/file/main${extname(import.meta.url)}`, import.meta.url),
    config: file,
    record: file.record,
    episodes: file.episodes,
    drive: file.drive && { ...file.drive, open: motorsOf(file), noBase: !file.drive.to },
    streams: { settings: streamEntries(file), open: streamOpener(file) },
  });
}

async function check(path: string): Promise<void> {
  const { readRobotFile } = await import("../../robot/file/read.ts");
  const { summarise } = await import("../../robot/file/summary.ts");
  const { file, warnings } = readRobotFile(path);
  if (file.api) (await import("../../robot/bridge/api/api.ts")).checkApi(file.api);
  for (const warning of warnings) process.stderr.write(`warning: ${warning}\n`);
  process.stdout.write(summarise(file));
}

async function init(path: string, flags: { id?: string; lcmSchemas?: string[] }): Promise<void> {
  if (existsSync(path)) throw new Error(`${path} exists already: name another file, or move it away`);
  const {
    id = hostname()
      .toLowerCase()
      .replace(/\..*|[^a-z\d.-]/g, "") || "robot",
    lcmSchemas = [],
  } = flags;
  const problem = (await import("../../protocol/rpc/headers.ts")).robotIdProblem(id);
  if (problem) throw new Error(problem);
  const { draftRobotFile } = await import("../../robot/file/init.ts");
  const log = (await import("../../util/log.ts")).createLog("init");
  const { text, notes } = await draftRobotFile(id, resolve(path), lcmSchemas, log);
  writeFileSync(path, text, { flag: "wx" });
  process.stdout.write(
    `${notes.join("\n")}\nWrote ${path}. Read it, then start the robot with: reins run ${path}\n`,
  );
}
