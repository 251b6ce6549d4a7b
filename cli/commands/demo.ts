import { extname } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { SimulatorConfig } from "../../robot/sim/simulator.ts";
import { addRobotFlags, flag, type RobotFlags } from "../flags.ts";

type DemoFlags = RobotFlags & Pick<SimulatorConfig, "map" | "camera" | "picture">;

const DEFAULT_PICTURE = "960x540@30";

function parsePicture(text: string): SimulatorConfig["picture"] {
  const [, wide, high, rate = "30"] = /^(\d+)x(\d+)(?:@(\d+))?$/i.exec(text) ?? [];
  const [width, height, hz] = [Number(wide), Number(high), Number(rate)];
  if ([width, height].every((side) => side >= 32 && side <= 1920) && hz >= 1 && hz <= 60)
    return { width, height, hz };
  throw new InvalidArgumentError(
    "Write it as 640x360@30, with sides from 32 to 1920 and a rate from 1 to 60.",
  );
}

export function addDemoCommand(program: Command): void {
  const command = program
    .command("demo")
    .description('run a hub and a simulated robot, "sim"')
    .addOption(flag("--map <file>", "a ROS map_server YAML file, in place of the built-in yard"))
    .addOption(
      flag("--camera <source>", "a device, an RTSP address or a video file, in place of the rendered view"),
    )
    .addOption(
      flag("--picture <WxH@HZ>", "the size and rate of the rendered view")
        .default(parsePicture(DEFAULT_PICTURE), DEFAULT_PICTURE)
        .argParser(parsePicture),
    );
  addRobotFlags(command).action(async (flags: DemoFlags) => {
    const { runDaemon } = await import("../daemon.ts");
    const { map, camera, picture } = flags;
    const robot = { id: "sim", pin: "everywhere" } as const;
    await runDaemon(flags, {
      ...robot,
      entry: new URL(`../../robot/sim/main${extname(import.meta.url)}`, import.meta.url),
      config: { ...robot, map, camera, picture } satisfies SimulatorConfig,
      drive: { boost: 2 },
    });
  });
}
