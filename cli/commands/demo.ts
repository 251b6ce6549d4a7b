import { extname, join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { ArmConfig } from "../../robot/sim/arm/simulator.ts";
import { SIMULATED_DRIVE } from "../../robot/sim/drive.ts";
import type { SimulatorConfig } from "../../robot/sim/simulator.ts";
import { addRobotFlags, flag, type RobotFlags } from "../flags.ts";

type DemoFlags = RobotFlags &
  Pick<SimulatorConfig, "id" | "map" | "camera" | "picture"> & { robots?: number; robot: "rover" | "arm" };

const DEFAULT_PICTURE = "960x540@30";
/** One process draws every view of a fleet. */
const FLEET_PICTURE = "640x360@15";
const ARM_PICTURE = "640x480@30";
const MAX_ROBOTS = 100;

function parseRobots(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_ROBOTS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_ROBOTS}.`);
}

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
    .description("run a hub and a simulated robot, or a fleet of them")
    .addOption(flag("--robot <kind>", "what to simulate").choices(["rover", "arm"]).default("rover"))
    .addOption(flag("--id <name>", "the robot's id; in a fleet, what each id starts with").default("sim"))
    .addOption(flag("--robots <n>", "run a fleet, in which things go wrong").argParser(parseRobots))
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
    const { id, map, camera, picture, robots } = flags;
    const isDefault = (name: string): boolean => command.getOptionValueSource(name) === "default";
    if (flags.robot === "arm")
      return runArm(flags, isDefault("picture") ? parsePicture(ARM_PICTURE) : picture);
    if (robots !== undefined) {
      const { FLEET_FOLDER, runDemoFleet } = await import("../demo-fleet.ts");
      // The fleet's admin key and its robots must not end up on a real robot's hub.
      const state = isDefault("state") ? join(flags.state, FLEET_FOLDER) : flags.state;
      const view = isDefault("picture") ? parsePicture(FLEET_PICTURE) : picture;
      return runDemoFleet({ ...flags, state }, robots, { id, map, camera, picture: view });
    }
    const { runDaemon } = await import("../daemon.ts");
    const robot = { id, pin: "everywhere" } as const;
    await runDaemon(flags, {
      ...robot,
      entry: new URL(`../../robot/sim/main${extname(import.meta.url)}`, import.meta.url),
      config: { ...robot, map, camera, picture } satisfies SimulatorConfig,
      record: { channels: ["color_image", "odom", "velocity", "scan", "global_costmap"] },
      drive: SIMULATED_DRIVE,
    });
  });
}

async function runArm(flags: DemoFlags, picture: ArmConfig["picture"]): Promise<void> {
  const roverFlag = (["robots", "map", "camera"] as const).find((name) => flags[name] !== undefined);
  if (roverFlag) throw new Error(`--${roverFlag} is for the rover, not for --robot arm`);
  const { runDaemon } = await import("../daemon.ts");
  const { ARM_STREAMS } = await import("../../robot/sim/arm/streams.ts");
  const robot = { id: flags.id, pin: "everywhere" } as const;
  await runDaemon(flags, {
    ...robot,
    entry: new URL(`../../robot/sim/arm/main${extname(import.meta.url)}`, import.meta.url),
    config: { ...robot, picture } satisfies ArmConfig,
    drive: { noBase: true },
    streams: { settings: ARM_STREAMS },
  });
}
