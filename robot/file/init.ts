/** Writes a robot file from what runs on this machine now. */
import { dirname, relative } from "node:path";
import type { LcmSchema } from "../../protocol/encodings/lcm/schema.ts";
import { reasonOf } from "../../protocol/rpc/reason.ts";
import type { Log } from "../../util/log.ts";
import { Catalogue, TWIST } from "../adapters/lcm/catalogue.ts";
import { discoverLcm } from "../adapters/lcm/discover.ts";
import { pictureIn, poseByMembers } from "../adapters/lcm/shapes.ts";
import { isPlaced, isTf, standardEncoding } from "../adapters/messages/standard.ts";
import { type VideoDevice, videoDevices } from "./video-devices.ts";

const LISTEN_MS = 2000;

/** Each writes MJPEG to its standard output. */
const RIBBON_COMMANDS: Partial<Record<VideoDevice["kind"], string>> = {
  "raspberry-pi":
    "rpicam-vid -t 0 -n --width 1280 --height 720 --framerate 30 --codec mjpeg --quality 80 --flush -o -",
  jetson:
    "gst-launch-1.0 -q nvarguscamerasrc ! video/x-raw(memory:NVMM),width=1280,height=720,framerate=30/1 ! " +
    "nvjpegenc ! fdsink sync=false",
};

export interface Sightings {
  devices: VideoDevice[];
  /** LCM channels, with their types where those are known. */
  lcm: Map<string, LcmSchema | undefined>;
  /** Relative to the robot file. */
  schemas: string[];
}

/** The text of a robot file at `path`, and what was seen, in words. */
export async function draftRobotFile(
  id: string,
  path: string,
  schemas: string[],
  log: Log,
): Promise<{ text: string; notes: string[] }> {
  const head = `# Check this file with "reins check", and start the robot with "reins run".\nid: ${quote(id)}\n\n`;
  const notes: string[] = [];
  const catalogue = new Catalogue(schemas);
  const lookAtRos = async (): Promise<string | undefined> => {
    try {
      return await (await import("../adapters/ros2/discover.ts")).discoverRos2({});
    } catch (error) {
      notes.push(`ROS 2: ${reasonOf(error)}`);
      return undefined;
    }
  };
  const [ros, lcm, devices] = await Promise.all([
    lookAtRos(),
    discoverLcm(catalogue, LISTEN_MS, log),
    videoDevices(),
  ]);
  if (ros) notes.push("ROS 2: found");
  notes.push(
    `LCM: ${lcm.size} channels heard`,
    `Video devices: ${devices.map(({ path }) => path).join(", ") || "none"}`,
  );
  if ([...lcm.values()].includes(undefined))
    notes.push("Some LCM types are unknown: name your .lcm files with --lcm-schemas.");
  const others = draft({
    devices,
    lcm,
    schemas: schemas.map((each) => relative(dirname(path), each) || "."),
  });
  if (!ros) return { text: head + others, notes };
  const also =
    devices.length + lcm.size > 0 ? `\n# Also on this machine:\n${others.replace(/^(?=.)/gm, "# ")}` : "";
  return { text: head + ros + also, notes };
}

export function draft({ devices, lcm, schemas }: Sightings): string {
  const taken = new Set(["color_image", "global_costmap", "tele_cmd_vel"]);
  const nameFor = (wish: string): string => {
    const base =
      wish
        .replace(/#.*/, "")
        .toLowerCase()
        .replace(/[^a-z\d]+/g, "_")
        .replace(/^_|_$/g, "") || "channel";
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}_${count}`;
    taken.add(name);
    return quote(name);
  };
  // A ribbon camera can have several nodes, and its program finds it by itself.
  const cameras = devices
    .filter(
      ({ kind }, index) =>
        !RIBBON_COMMANDS[kind] || devices.findIndex((other) => other.kind === kind) === index,
    )
    .toSorted((a, b) => Number(b.kind === "ready") - Number(a.kind === "ready"))
    .flatMap((device) => cameraLines(device, () => nameFor("camera")));
  const channels: string[] = [];
  let driven: [channel: string, type: string] = ["CMD_VEL", TWIST];
  for (const [channel, schema] of [...lcm].sort(([a], [b]) => a.localeCompare(b))) {
    const from = `from: ${quote(`lcm:${channel}`)}`;
    const type = schema?.type ?? "";
    const encoding = standardEncoding(type) ?? (schema && poseByMembers(schema) ? "pose.json.v1" : "");
    if (/twist|vel/i.test(type) && /cmd|command/i.test(channel)) driven = [channel, type];
    if (!schema) channels.push(`  # ${nameFor(channel)}: { ${from} } # no .lcm file has its type`);
    else if (pictureIn(schema)) cameras.push(`  ${nameFor(channel)}: { ${from} }`);
    else if (!isTf(type)) {
      // The name odom is kept for a pose.
      const name = nameFor(
        encoding === "pose.json.v1" ? channel : channel.replace(/^\W*odom(#.*)?$/i, "odometry"),
      );
      channels.push(
        `  ${name}: { ${from}, type: ${type}${isPlaced(encoding) || encoding === "gps.json.v1" ? `, encoding: ${encoding}` : ""} }`,
      );
    }
  }
  const [scan] = [...lcm].find(([, schema]) => schema?.type === "sensor_msgs.LaserScan") ?? [];
  const output =
    lcm.size > 0 ? [`#   to: ${quote(`lcm:${driven[0]}`)}`, `#   type: ${driven[1]}`] : ["#   to: socket"];
  return [
    "cameras:",
    ...(cameras.length
      ? cameras
      : ["  # front: { from: /dev/video0 } # or rtsp://..., a video file, or socket"]),
    "",
    "channels:",
    ...(channels.length
      ? channels
      : ["  # odom: { from: socket } # sent by a program of yours, in any language"]),
    "",
    "# Reins cannot see what the motors listen to. Check these lines, then take out each #.",
    "# drive:",
    ...output,
    "#   max_linear: 0.5 # m/s",
    "#   max_angular: 1.0 # rad/s",
    ...(scan
      ? [
          "#   footprint: 0.3 # m: your robot's radius, or its corners",
          `#   obstacles: { from: ${quote(`lcm:${scan}`)} } # the robot stops short of what this sees`,
        ]
      : []),
    ...(schemas.length ? ["", "lcm:", `  schemas: [${schemas.map(quote).join(", ")}]`] : []),
    "",
  ].join("\n");
}

function cameraLines(device: VideoDevice, newName: () => string): string[] {
  const { path, label, kind } = device;
  const command = RIBBON_COMMANDS[kind]?.split(" ").map(quote).join(", ");
  if (command) return [`  ${newName()}: # a ribbon camera: ${label}`, `    command: [${command}]`];
  if (kind !== "ready")
    return [
      `  # ${path} (${label}) gives only a sensor's raw data: read it through its maker's program, with "command".`,
    ];
  const { mjpeg } = device;
  const mode = mjpeg
    ? `, input_format: mjpeg${mjpeg.size ? `, size: ${mjpeg.size}` : ""}, rate: ${mjpeg.rate}`
    : "";
  return [`  ${newName()}: { from: ${quote(path)}${mode} } # ${label}`];
}

function quote(text: string): string {
  return /^[a-z/][\w/.-]*$/i.test(text) && !/^(true|false|null)$/i.test(text) ? text : JSON.stringify(text);
}
