import {
  type BridgeOptions,
  type CameraOptions,
  ffmpegCamera,
  type LayoutSpec,
  type Robot,
  rx,
  type Send,
  startBridge,
  tx,
  type Worker,
} from "../index.ts";
import { GEOMETRY, View } from "./camera/view.ts";
import { answer, GREETING } from "./chat.ts";
import { startDaemons } from "./daemons/daemons.ts";
import { GoalReports } from "./goal-reports.ts";
import { fixAt, type Site, siteNamed } from "./gps.ts";
import { offerInspection } from "./inspection.ts";
import { readMapFile } from "./map/map-file.ts";
import { type World, worldOf } from "./map/world.ts";
import { yard } from "./map/yard.ts";
import { framesOf, jointsOf, markersOf, URDF } from "./model.ts";
import { repeat } from "./repeat.ts";
import { Rover } from "./rover.ts";
import { cloudAround, costmapOf, scanFrom, VOXEL_M } from "./sensors.ts";

export interface SimulatorConfig extends Pick<BridgeOptions, "id" | "pin"> {
  /** A map_server YAML file. */
  map?: string;
  /** What ffmpeg reads in place of the rendered view. */
  camera?: string;
  /** Where on Earth the map's origin is. Left out, it follows from the id. */
  site?: Site;
  picture: { width: number; height: number; hz: number };
}

/** While nothing reads the robot's state, it is still brought up to date this often. */
const STEP_HZ = 20;
const LIDAR_HZ = 10;
/** After a longer pause, such as a suspended laptop, the missing time is not made up. */
const MAX_STEP_S = 0.25;

const KEPT = { delivery: "latest", resendOnSubscribe: true } as const;
const MOVES = { publish: "shared", moves: true } as const;

const LAYOUT: LayoutSpec = [
  {
    column: [
      { video: "color_image", size: 2 },
      {
        row: [
          { teleop: {}, size: 1.4 },
          { tabs: ["stats", { buttons: [{ label: "Go home", channel: "go_home" }] }] },
        ],
      },
    ],
    size: 2,
  },
  {
    column: [
      { tabs: ["map", "map3d", "street_map"], size: 4 },
      {
        tabs: [
          "chat",
          { plot: ["vx", "wz"].map((field) => ({ channel: "velocity", field })) },
          "channels",
          "log",
          "diagnostics",
          "explorer",
          "api",
        ],
        size: 3,
      },
    ],
  },
];

type SimulatorHost = Pick<
  Worker<SimulatorConfig>,
  "config" | "placement" | "drive" | "signal" | "onOutput" | "defer"
>;

export interface Simulation {
  robot: Robot;
  /** The simulated machine, brought up to the present. */
  current(): Rover;
}

export async function loadWorld({ map }: Pick<SimulatorConfig, "map">): Promise<World> {
  return map === undefined ? yard() : worldOf(await readMapFile(map));
}

/** A simulated robot on the library, as the daemon's working process runs it. */
export async function startSimulator(worker: SimulatorHost): Promise<Robot> {
  return (await simulate(worker, await loadWorld(worker.config))).robot;
}

/** Several robots may share one world, which none of them changes. */
export async function simulate(worker: SimulatorHost, world: World): Promise<Simulation> {
  const { config, signal } = worker;
  const { site = siteNamed(config.id) } = config;
  const say = (text: string, from = "robot"): void => robot.channels.chat.send({ from, text });
  const reports = new GoalReports();
  const rover = new Rover(world, {
    say,
    path: (path) => robot.channels.path.send(path),
    goalEnded: (outcome) => reports.end(outcome),
  });

  let steppedMs = performance.now();
  const current = (): Rover => {
    const nowMs = performance.now();
    rover.advance(Math.min(MAX_STEP_S, (nowMs - steppedMs) / 1000));
    steppedMs = nowMs;
    return rover;
  };
  const sampled = <T>(hz: number, read: (rover: Rover) => T) => ({
    maxHz: hz,
    source: (send: Send<T>, watched: AbortSignal) => repeat(hz, watched, () => send(read(current()))),
  });
  worker.onOutput((twist) => current().drive(twist));

  let panRad = 0;
  const daemons = await startDaemons({
    state: () => ({ ...current().pose, ...rover.body.measured, battery: rover.battery }),
    remoteSessionActive: () => robot.audience.get().length > 0,
    onHead({ yaw }): void {
      panRad = yaw;
    },
  });
  worker.defer(() => daemons.close());

  const rendered = ({ width, height, hz }: SimulatorConfig["picture"]): CameraOptions => {
    let view: View | undefined;
    return {
      maxHz: hz,
      source: (camera, watched) =>
        repeat(hz, watched, () => {
          const { place } = current().body;
          view ??= new View(world, width, height);
          const data = view.render({ ...place, yaw: place.yaw + panRad }, steppedMs / 1000);
          camera.setGeometry(panRad === 0 ? GEOMETRY : undefined);
          camera.send({ format: "rgba", width, height, data });
        }),
    };
  };

  const robot = await startBridge({
    id: config.id,
    pin: config.pin,
    ...worker.placement,
    drive: worker.drive,
    cancel: () => rover.cancel(),
    lock: (latched) => rover.lock(latched),
    api: { sockets: daemons.sockets },
    cameras: {
      color_image: config.camera === undefined ? rendered(config.picture) : ffmpegCamera(config.camera),
    },
    channels: {
      odom: rx(
        "pose.json.v1",
        sampled(20, ({ pose }) => pose),
      ),
      gps: rx("gps.json.v1", { delivery: "latest", ...sampled(2, ({ pose }) => fixAt(site, pose)) }),
      velocity: rx("json.v1", { delivery: "latest", ...sampled(10, ({ body }) => body.measured) }),
      global_costmap: rx(),
      path: rx("path.json.v1", { resendOnSubscribe: true }),
      scan: rx("scan.f32.v1", {
        delivery: "latest",
        ...sampled(LIDAR_HZ, ({ body }) => scanFrom(world, body.place)),
      }),
      cloud: rx("voxels.zlib.v1", {
        delivery: "latest",
        params: { res: VOXEL_M },
        ...sampled(1, ({ body }) => cloudAround(world, body.place)),
      }),
      stats: rx("stats.json.v1", { delivery: "latest", ...sampled(2, ({ stats }) => stats) }),
      chat: rx("chat.json.v1", { paced: true, resendOnSubscribe: true, maxHz: 30 }),
      say: tx("text.json.v1", {
        publish: "shared",
        on(text, { viewer }): void {
          say(text, viewer);
          say(answer(current(), text));
        },
      }),
      tf: rx("frames.json.v1", { delivery: "latest", ...sampled(15, ({ pose }) => framesOf(pose, panRad)) }),
      joints: rx("joints.json.v1", {
        delivery: "latest",
        ...sampled(15, ({ body }) => jointsOf(body.odometerM, panRad)),
      }),
      robot_model: rx("model.json.v1", KEPT),
      markers: rx("markers.json.v1", KEPT),
      goal: tx("point.json.v1", {
        ...MOVES,
        async on(goal, _context, handle): Promise<unknown> {
          const answer = await current().goTo(goal);
          reports.begin(robot.channels["goal:progress"].send, handle, goal);
          return answer;
        },
      }),
      "goal:progress": rx("progress.json.v1", { ...KEPT, maxHz: 5 }),
      go_home: tx("bool.json.v1", {
        ...MOVES,
        async on(_pressed, _context, handle): Promise<unknown> {
          const answer = await current().goHome();
          reports.begin(robot.channels["go_home:progress"].send, handle, undefined);
          return answer;
        },
      }),
      "go_home:progress": rx("progress.json.v1", { ...KEPT, maxHz: 5 }),
      initial_pose: tx("point.json.v1", {
        ...MOVES,
        on(place, _context, handle): void {
          current().relocate(place);
          handle.end();
        },
      }),
      cancel_goal: tx("bool.json.v1", { publish: "shared", on: () => rover.cancel() }),
    },
    layout: LAYOUT,
  });
  robot.channels.global_costmap.send(costmapOf(world));
  robot.channels.path.send([]);
  offerInspection(robot, current, signal);
  robot.channels.robot_model.send({ urdf: URDF });
  robot.channels.markers.send(markersOf(world));
  say(GREETING);
  if (worker.drive?.obstacles)
    repeat(LIDAR_HZ, signal, () => void robot.drive.obstacles(scanFrom(world, current().body.place)));
  repeat(STEP_HZ, signal, () => {
    robot.drive.odometry(current().body.measured);
    robot.drive.navigating(rover.navigating);
    if (rover.navigating) reports.feedback({ distance_remaining: rover.remainingM });
  });
  return { robot, current };
}
