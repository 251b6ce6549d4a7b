import {
  type CameraOptions,
  type LayoutSpec,
  type Markers,
  type Robot,
  rx,
  type Send,
  startBridge,
  tx,
  type Worker,
} from "../../index.ts";
import { repeat } from "../repeat.ts";
import type { SimulatorConfig } from "../simulator.ts";
import { Arm } from "./arm.ts";
import { BLOCK_M, Block, PAD } from "./block.ts";
import { type CAMERAS, render, TABLE } from "./cameras.ts";
import type { Vector } from "./frames.ts";
import { COLOURS, URDF } from "./model.ts";

export type ArmConfig = Pick<SimulatorConfig, "id" | "pin" | "picture">;

/** Twice a camera's rate, so that every frame has joint states near it in time. */
const JOINTS_HZ = 60;
/** After a longer pause, such as a suspended laptop, the missing time is not made up. */
const MAX_STEP_S = 0.25;

const MARKERS_HZ = 15;
const KEPT = { delivery: "latest", resendOnSubscribe: true } as const;

const LAYOUT: LayoutSpec = [
  { video: "scene", size: 1.5 },
  {
    column: [
      { tabs: ["map3d", { buttons: [{ label: "Put the block back", channel: "reset_block" }] }, "channels"] },
      { arm: {}, size: 1.3 },
    ],
  },
];

/** A simulated arm on the library, as the daemon's working process runs it. */
export async function startArmSimulator(worker: Worker<ArmConfig>): Promise<Robot> {
  const { id, pin, picture } = worker.config;
  const arm = new Arm();
  let steppedMs = performance.now();
  const current = (): Arm => {
    const lastMs = steppedMs;
    steppedMs = performance.now();
    arm.advance(Math.min(MAX_STEP_S, (steppedMs - lastMs) / 1000));
    return arm;
  };
  const sampled = <T>(hz: number, read: (arm: Arm) => T) => ({
    delivery: "latest" as const,
    maxHz: hz,
    source: (send: Send<T>, watched: AbortSignal) => repeat(hz, watched, () => send(read(current()))),
  });
  const camera = (name: keyof typeof CAMERAS): CameraOptions => {
    const { width, height, hz } = picture;
    const frame = () =>
      ({ format: "rgba", width, height, data: render(current(), name, width, height) }) as const;
    return { maxHz: hz, source: (port, watched) => repeat(hz, watched, () => port.send(frame())) };
  };
  worker.streams.onOutput(({ name, values }) => {
    if (name === "tool") current().moveTool(values);
    else if (name === "joints") current().moveJoints(values);
    else current().moveGripper(values[0] as number);
  });

  const robot = await startBridge({
    id,
    pin,
    ...worker.placement,
    drive: worker.drive,
    cameras: { scene: camera("scene"), wrist: camera("wrist") },
    channels: {
      joints: rx(
        "joints.json.v1",
        sampled(JOINTS_HZ, ({ joints }) => joints),
      ),
      tool: rx(
        "json.v1",
        sampled(30, ({ tool }) => xyz(tool.origin)),
      ),
      block: rx(
        "json.v1",
        sampled(30, ({ block }) => ({ ...xyz(block.centre), held: block.held, on_pad: block.isOnPad })),
      ),
      robot_model: rx("model.json.v1", KEPT),
      markers: rx("markers.json.v1", KEPT),
      reset_block: tx("bool.json.v1", {
        publish: "shared",
        on(): void {
          arm.block = new Block();
        },
      }),
    },
    layout: LAYOUT,
  });
  robot.channels.robot_model.send({ urdf: URDF });
  repeat(JOINTS_HZ, worker.signal, () => robot.drive.joints(current().joints));
  let shown = "";
  repeat(MARKERS_HZ, worker.signal, () => {
    const place = String([arm.block.centre, arm.block.yaw]);
    if (place !== shown) robot.channels.markers.send(markersOf(arm.block));
    shown = place;
  });
  return robot;
}

function xyz([x, y, z]: Vector): Record<"x" | "y" | "z", number> {
  return { x, y, z };
}

function markersOf({ centre, yaw }: Block): Markers {
  const cube = (
    id: string,
    at: Vector,
    size: Vector,
    [red, green, blue]: Vector,
    turn = 0,
  ): Markers["markers"][0] => ({
    id,
    revision: 0,
    shape: "cube",
    pose: [...at, 0, 0, Math.sin(turn / 2), Math.cos(turn / 2)],
    scale: [...size],
    color: [red / 255, green / 255, blue / 255, 1],
  });
  const [[near, far], [right, left]] = [TABLE.x, TABLE.y];
  return {
    markers: [
      cube("table", [(near + far) / 2, 0, -0.01], [far - near, left - right, 0.02], [150, 130, 100]),
      cube("pad", [PAD.x, PAD.y, 0.001], [PAD.sideM, PAD.sideM, 0.002], COLOURS.green),
      cube("block", centre, [BLOCK_M, BLOCK_M, BLOCK_M], COLOURS.red, yaw),
    ],
  };
}
