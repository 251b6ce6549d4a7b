import { resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { escapeUnprintable } from "../../util/escape.ts";
import { lcmSchemasFlag } from "./robot-file.ts";

const DEFAULT_FPS = 30;
const MAX_FPS = 240;

interface ExportFlags {
  output: string;
  lcmSchemas?: string[];
  lerobot?: boolean;
  fps?: number;
  actions?: string[];
}

function parseFps(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_FPS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_FPS}.`);
}

async function exportDataset(
  paths: string[],
  { output, fps = DEFAULT_FPS, actions }: ExportFlags,
): Promise<void> {
  const { exportLeRobot } = await import("../../robot/export/lerobot/export.ts");
  const log = (await import("../../util/log.ts")).createLog("export");
  const files = paths.map((path) => resolve(path));
  const { episodes, frames, state, action } = await exportLeRobot(files, resolve(output), {
    fps,
    actions,
    log,
  });
  for (const line of [`observation.state: ${state.join(", ") || "none"}`, `action: ${action.join(", ")}`])
    process.stdout.write(`${escapeUnprintable(line)}\n`);
  process.stdout.write(
    `Wrote ${output}: ${episodes} ${episodes === 1 ? "episode" : "episodes"}, ${frames} frames at ${fps} Hz.\n`,
  );
}

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("write a black box as a ROS 2 bag, or episodes as a LeRobot dataset")
    .argument("<recording...>", "the folder of a black box or of episodes, or some of its files")
    .requiredOption("-o, --output <folder>", "the folder to write, which must be new")
    .option("--lerobot", "write episodes as a LeRobot dataset")
    .option("--fps <hz>", `the dataset's rate (default: ${DEFAULT_FPS})`, parseFps)
    .option("--actions <names>", "what the dataset's action holds, such as base,gripper", (text) =>
      text.split(","),
    )
    .addOption(lcmSchemasFlag())
    .action(async (paths: string[], flags: ExportFlags) => {
      if (flags.lerobot) return exportDataset(paths, flags);
      if (flags.fps || flags.actions) throw new Error("--fps and --actions are for --lerobot");
      const { output, lcmSchemas } = flags;
      const { exportBag } = await import("../../robot/export/export.ts");
      const log = (await import("../../util/log.ts")).createLog("export");
      for (const [name, { type, count }] of await exportBag(paths, resolve(output), { log, lcmSchemas }))
        process.stdout.write(`${escapeUnprintable(`${name}: ${count} of ${type}`)}\n`);
      process.stdout.write(`Wrote ${output}. Play it with: ros2 bag play ${output}\n`);
    });
}
