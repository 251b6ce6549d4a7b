/** What a robot file must hold beyond its shape. */
import { robotIdProblem } from "../../protocol/rpc/headers.ts";
import { resolveName, ros2NameProblem } from "../adapters/ros2/names.ts";
import { mergeSettings, type SettingsRequest } from "../bridge/channels/settings.ts";
import { compileLayout } from "../bridge/layout/compile.ts";
import { PANEL_WORDS } from "../bridge/layout/spec.ts";
import { SettingError } from "../safety/ranges.ts";
import { driveSettings } from "../safety/settings.ts";
import { addressProblem, parseAddress, type Use } from "./address.ts";
import { judgeCameras } from "./cameras.ts";
import { judgeLcm } from "./lcm-rules.ts";
import { judgeAudio, judgePassphrase } from "./media.ts";
import { judgeObstacles } from "./obstacles.ts";
import { Findings, type Problem, suggest } from "./problems.ts";
import type { ChannelEntry, RobotFile } from "./schema.ts";
import { judgeStreams } from "./stream-rules.ts";
import { jointStatesAddress, streamEntries } from "./streams.ts";

export function judge(file: RobotFile): Findings {
  const found = new Findings();
  found.error(["id"], robotIdProblem(file.id));
  const requests =
    found.attempt(["layout"], () => compileLayout(file.layout ?? "auto").requests) ?? new Map();
  judgeCameras(file, found);
  judgeAudio(file, found);
  judgePassphrase(file, found);
  for (const [name, entry] of Object.entries(file.channels ?? {}))
    judgeChannel(file, name, entry, requests.get(name) ?? [], found);
  const namespace = file.ros2?.namespace?.replace(/\/$/, "");
  const namespaceProblem = namespace && ros2NameProblem(namespace);
  if (namespaceProblem) found.error(["ros2", "namespace"], namespaceProblem);
  else judgeDrive(file, found);
  judgeNames(file, requests, found);
  judgeLcm(file, found);
  judgeStreams(file, found);
  judgeHelp(file, found);
  return found;
}

function judgeHelp({ help }: RobotFile, found: Findings): void {
  for (const key of ["service", "status"] as const) {
    if (!help?.[key]) continue;
    const { scheme, target } = parseAddress(help[key]);
    const isRos = scheme === "ros2" && !target.includes("*");
    const advice = "is a ROS 2 name, such as ros2:/reins/help. The socket's AskForHelp needs no entry here.";
    found.error(["help", key], isRos ? ros2NameProblem(target) : advice);
  }
  if (help?.type && !/^\w+\/(srv\/)?\w+$/.test(help.type))
    found.error(["help", "type"], "is a service's type, such as std_srvs/srv/Trigger");
}

function judgeChannel(
  file: RobotFile,
  name: string,
  entry: ChannelEntry,
  panels: SettingsRequest[],
  found: Findings,
): void {
  const { from, to, type: _type, ...settings } = entry;
  const here = ["channels", name];
  const address = from ?? to;
  if (!address || (from && to))
    return found.error(here, 'give "from" for what the robot sends, or "to" for what it takes');
  const end = [...here, from ? "from" : "to"];
  found.error(end, addressProblem(address, "channel"));
  if (Object.hasOwn(file.cameras ?? {}, name)) return found.error(here, "a camera has this name already");
  if (to?.includes("*")) found.error(end, "only what the robot sends may be a pattern");
  const asked = [
    { by: "the robot file", settings: { ...settings, direction: from ? "rx" : "tx" } } as const,
    ...panels,
  ];
  const settled = found.attempt(here, () => mergeSettings(name, asked));
  if (settled?.encoding === "jpeg.v1") found.error(here, 'pictures belong under "cameras"');
  if (to && settled?.publish === "none")
    found.warn(here, 'nobody can publish to it until it has "publish: shared"');
  found.error([...here, "encoding"], encodingProblem(entry));
}

const RX_ENCODINGS = ["json.v1", "scan.f32.v1", "costmap.zlib.v1", "voxels.zlib.v1"].concat(
  [
    "pose",
    "gps",
    "path",
    "stats",
    "chat",
    "text",
    "bool",
    "point",
    "progress",
    "frames",
    "joints",
    "markers",
    "model",
  ].map((kind) => `${kind}.json.v1`),
);
const TX_ENCODINGS = ["json.v1", "text.json.v1", "bool.json.v1", "point.json.v1"];

function encodingProblem({ from, encoding }: ChannelEntry): string | undefined {
  const known = from ? RX_ENCODINGS : TX_ENCODINGS;
  if (!encoding || known.includes(encoding) || encoding === "jpeg.v1") return undefined;
  // A program on the socket may send frames in an encoding of its own.
  if (from && (parseAddress(from).scheme === "socket" || /\.(cdr|lcm)\.v1$/.test(encoding))) return undefined;
  return `"${encoding}" is no encoding for this direction. ${suggest(encoding, known)}`;
}

function judgeDrive(file: RobotFile, found: Findings): void {
  const { drive, indicator, channels = {} } = file;
  const ends: [Problem["path"], string | undefined, Use][] = [
    [["drive", "to"], drive?.to, "drive"],
    [["drive", "local"], drive?.local, "signal"],
    [["drive", "lock"], drive?.lock, "signal"],
    [["indicator"], indicator, "signal"],
    [["drive", "joint_states"], drive?.jointStates ?? jointStatesAddress(file), "signal"],
  ];
  for (const [name, { to }] of Object.entries(streamEntries(file)))
    ends.push([["drive", "streams", name, "to"], to, "signal"]);
  const taken = new Map<string, string>();
  const claim = (path: Problem["path"], address: string | undefined, keep: boolean): void => {
    const place = address && placeOf(address, file);
    if (!place) return;
    const owner = taken.get(place);
    if (owner)
      found.error(
        path,
        `this is ${owner} too, which nothing else may write to, or it would get past the safety rules`,
      );
    else if (keep) taken.set(place, path.join("."));
  };
  for (const address of drive?.cancel ?? []) ends.push([["drive", "cancel"], address, "signal"]);
  for (const [path, address, use] of ends) {
    if (address) found.error(path, address.includes("*") ? "takes no *" : addressProblem(address, use));
    // A channel may send goals to the action that a stop cancels.
    claim(path, address, path[1] !== "cancel");
  }
  if (drive?.odometry)
    found.error(
      ["drive", "odometry"],
      drive.odometry.includes("*") ? "takes no *" : addressProblem(drive.odometry, "signal"),
    );
  for (const [name, { to }] of Object.entries(channels)) claim(["channels", name, "to"], to, false);
  if (drive?.type && parseAddress(drive.to ?? "").scheme !== "lcm")
    found.error(["drive", "type"], "is only for LCM: other kinds of base say what they take");
  judgeObstacles(file, found);
  if (drive?.rearCamera && !file.cameras?.[drive.rearCamera])
    found.error(["drive", "rear_camera"], `there is no camera "${drive.rearCamera}" under "cameras"`);
  try {
    if (drive) driveSettings(drive);
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    const keys = error.path.map((key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
    found.error(["drive", ...keys], error.problem);
  }
}

/** One spelling for each topic or channel. An action's own services and topics count as the action. */
function placeOf(address: string, { ros2 }: RobotFile): string | undefined {
  const { scheme, target } = parseAddress(address);
  if (scheme === "ros2" && !ros2NameProblem(target))
    return resolveName(target, ros2 ?? {}).replace(/\/_action\/.*/, "");
  return scheme === "lcm" ? `lcm:${target}` : undefined;
}

/** The layout and the black box may name only what the file declares. */
function judgeNames(file: RobotFile, requests: Map<string, SettingsRequest[]>, found: Findings): void {
  const cameras = Object.keys(file.cameras ?? {});
  const channels = Object.keys(file.channels ?? {});
  const open = Object.values(file.channels ?? {}).some(({ from }) => from?.includes("*"));
  const check = (path: string[], name: string, known: string[], more: readonly string[] = []): void => {
    if (!open && !known.includes(name))
      found.error(path, `"${name}" is not declared in this file. ${suggest(name, [...known, ...more])}`);
  };
  for (const [name, asked] of requests) {
    const camera = asked.some(({ settings }) => settings.encoding === "jpeg.v1");
    check(["layout"], name, camera ? cameras : channels, camera ? PANEL_WORDS : []);
  }
  for (const name of file.record?.channels ?? [])
    check(["record", "channels"], name, [...channels, ...cameras]);
  for (const name of file.episodes?.cameras ?? []) check(["episodes", "cameras"], name, cameras);
  for (const name of file.episodes?.channels ?? []) check(["episodes", "channels"], name, channels);
}
