import { converted, type Encoder, type Sent } from "../../index.ts";
import { batteryStats } from "./battery.ts";
import { pointsOf } from "./cloud.ts";
import type { Frames } from "./frames.ts";
import { apply, compose, isUpsideDown, originOf, pose3dOf, transformOf, yawOf } from "./geometry.ts";
import { fixOf } from "./gps.ts";
import { costmapOf } from "./grid.ts";
import {
  type Anchor,
  type Header,
  type LaserScan,
  type OccupancyGrid,
  type PointCloud2,
  type Pose,
  plainName,
  secondsOf,
  type Transform,
  type Vector,
} from "./types.ts";

type Stamped<T> = { header: Header } & T;

interface Conversion {
  encoding: keyof Sent;
  /** Returns what converts the messages of one topic. */
  start(): (message: never, frames: Frames) => Sent[keyof Sent];
}

function to<Id extends keyof Sent, Message>(
  encoding: Id,
  convert: (message: Message, frames: Frames) => Sent[Id] | Promise<Sent[Id]>,
): Conversion {
  return { encoding, start: () => convert };
}

const at = (header: Header, frames: Frames): Transform => frames.lookup(header.frame_id, secondsOf(header));

/** A sensor's place at the time of its reading. */
function sensorAt(header: Header, frames: Frames): Transform {
  frames.checkMounted(header.frame_id);
  return at(header, frames);
}

const HALF_ROLL: Transform = { translation: { x: 0, y: 0, z: 0 }, rotation: { x: 1, y: 0, z: 0, w: 0 } };

function pose(given: Pose, header: Header | undefined, frames: Frames): Sent["pose.json.v1"] {
  const { translation, rotation } = header
    ? compose(at(header, frames), transformOf(given))
    : transformOf(given);
  return { ...translation, yaw: yawOf(rotation), ts: (header && secondsOf(header)) || undefined };
}

function odometry(
  message: Stamped<{ child_frame_id: string; pose: { pose: Pose } }>,
  frames: Frames,
): Sent["pose.json.v1"] {
  const { header, child_frame_id, pose: given } = message;
  frames.addOdometry(header.frame_id, child_frame_id, secondsOf(header), transformOf(given.pose));
  return pose(given.pose, header, frames);
}

function costmap(grid: OccupancyGrid, frames: Frames): Sent["costmap.zlib.v1"] {
  frames.addGrid(grid.header.frame_id);
  return costmapOf(grid, compose(frames.lookup(grid.header.frame_id, 0), transformOf(grid.info.origin)));
}

function path(
  { header, poses }: Stamped<{ poses: Stamped<{ pose: Pose }>[] }>,
  frames: Frames,
): Sent["path.json.v1"] {
  const [first] = poses;
  if (!first) return [];
  const transform = frames.lookup(header.frame_id || first.header.frame_id, 0);
  return poses.map((each) => apply(transform, each.pose.position)).map(({ x, y }) => [x, y]);
}

function scan(message: LaserScan, frames: Frames): Sent["scan.f32.v1"] {
  frames.checkMounted(message.header.frame_id);
  const mounted = frames.places(message.header.frame_id) ? at(message.header, frames) : undefined;
  // A lidar that hangs upside down sweeps the other way.
  const turn = mounted && isUpsideDown(mounted) ? -1 : 1;
  const sensor = mounted && turn < 0 ? compose(mounted, HALF_ROLL) : mounted;
  return {
    angleMin: turn * message.angle_min,
    angleIncrement: turn * message.angle_increment,
    rangeMin: message.range_min,
    rangeMax: message.range_max,
    ranges: message.ranges,
    origin: sensor && originOf(sensor),
    sensor: sensor && pose3dOf(sensor),
  };
}

/** A message may give velocities or efforts alone. */
export function joints({
  name,
  position,
}: {
  name: string[];
  position: ArrayLike<number>;
}): Sent["joints.json.v1"] {
  return Object.fromEntries(
    name.slice(0, position.length).map((joint, index) => [joint, position[index] as number]),
  );
}

const CONVERSIONS = new Map(
  Object.entries<Conversion>({
    "nav_msgs.Odometry": to("pose.json.v1", odometry),
    "geometry_msgs.Pose": to("pose.json.v1", (message: Pose, frames) => pose(message, undefined, frames)),
    "geometry_msgs.PoseStamped": to("pose.json.v1", (message: Stamped<{ pose: Pose }>, frames) =>
      pose(message.pose, message.header, frames),
    ),
    "geometry_msgs.PoseWithCovarianceStamped": to(
      "pose.json.v1",
      (message: Stamped<{ pose: { pose: Pose } }>, frames) => pose(message.pose.pose, message.header, frames),
    ),
    "geometry_msgs.PointStamped": to(
      "point.json.v1",
      ({ header, point }: Stamped<{ point: Vector }>, frames) => apply(at(header, frames), point),
    ),
    "nav_msgs.OccupancyGrid": to("costmap.zlib.v1", costmap),
    "nav_msgs.Path": to("path.json.v1", path),
    "sensor_msgs.LaserScan": to("scan.f32.v1", scan),
    "sensor_msgs.PointCloud2": to("voxels.zlib.v1", (cloud: PointCloud2, frames) =>
      pointsOf(cloud, sensorAt(cloud.header, frames)),
    ),
    "sensor_msgs.BatteryState": { encoding: "stats.json.v1", start: batteryStats },
    "sensor_msgs.NavSatFix": to("gps.json.v1", fixOf),
    "sensor_msgs.JointState": to("joints.json.v1", joints),
    "std_msgs.String": to("text.json.v1", ({ data }: { data: string }) => data),
    "std_msgs.Bool": to("bool.json.v1", ({ data }: { data: boolean }) => data),
  }),
);

/** The built-in encoding that suits a message type, if one does. */
export function standardEncoding(type: string): keyof Sent | undefined {
  return CONVERSIONS.get(plainName(type))?.encoding;
}

/** Whether messages in this encoding have a place, and so need tf. */
export function isPlaced(encoding: string): boolean {
  return /^(pose|point|costmap|path|scan|voxels)\./.test(encoding);
}

/** What tf is asked in order to place a message. A grid or a path holds until the next, so it takes the newest. */
export function anchorOf(encoding: string, message: unknown): Anchor | undefined {
  const { header, poses } = message as { header?: Header; poses?: { header: Header }[] };
  if (!header) return undefined;
  const frame = header.frame_id || (poses?.[0]?.header.frame_id ?? "");
  return { frame, seconds: /^(costmap|path)\./.test(encoding) ? 0 : secondsOf(header) };
}

/**
 * Sends raw messages of a type in its standard encoding, or in json.v1, which suits any. Only those
 * that are sent are decoded. It throws if the type cannot be given that encoding.
 */
export function standardEncoder<Raw>(
  type: string,
  encoding: string,
  decode: (raw: Raw) => unknown,
  frames: Frames,
): Encoder<Raw> {
  if (encoding === "json.v1") return converted(encoding, decode);
  const conversion = CONVERSIONS.get(plainName(type));
  if (conversion?.encoding !== encoding) {
    const choices = [conversion?.encoding, "json.v1"].filter(Boolean).join(", ");
    throw new Error(
      `${type} cannot be sent as ${encoding}: use ${choices}, or no encoding for the message as it is`,
    );
  }
  const convertMessage = conversion.start();
  return converted(conversion.encoding, (raw: Raw) => {
    const message = decode(raw);
    const convert = (decoded: unknown): unknown => convertMessage(decoded as never, frames);
    return message instanceof Promise ? message.then(convert) : convert(message);
  });
}

export function isTf(type: string): boolean {
  return plainName(type) === "tf2_msgs.TFMessage";
}
