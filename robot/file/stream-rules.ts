import { isVelocity, type StreamSpec } from "../../protocol/drive/streams.ts";
import { Catalogue } from "../adapters/lcm/catalogue.ts";
import { streamEncoder } from "../adapters/lcm/streams.ts";
import { SettingError } from "../safety/ranges.ts";
import { checkStreamName, streamSpecs } from "../safety/stream-settings.ts";
import { addressProblem, parseAddress } from "./address.ts";
import type { Findings } from "./problems.ts";
import type { RobotFile, StreamEntry } from "./schema.ts";
import { bareStreams, jointStatesAddress, streamEntries } from "./streams.ts";

/** The keys that mean something only for one kind of address or of stream. */
const KEYS: [
  key: string,
  field: keyof StreamEntry,
  applies: (entry: StreamEntry) => boolean,
  where: string,
][] = [
  ["type", "type", ({ to }) => parseAddress(to).scheme === "lcm", "LCM"],
  ["members", "members", ({ to }) => parseAddress(to).scheme === "lcm", "LCM"],
  ["frame", "frame", ({ kind }) => kind === "twist", "a twist"],
  ["closes_at", "closesAt", ({ kind }) => kind === "gripper", "a gripper"],
  [
    "max_effort",
    "maxEffort",
    ({ kind, to }) => kind === "gripper" && parseAddress(to).scheme === "ros2",
    "a gripper on ROS 2",
  ],
];

export function judgeStreams(file: RobotFile, found: Findings): void {
  const entries = streamEntries(file);
  if (file.drive && !file.drive.to) {
    if (Object.keys(entries).length + bareStreams(file).length === 0)
      found.error(
        ["drive", "to"],
        'is missing: give the base\'s address, or "streams" for a robot with no base',
      );
    if (file.drive.local) found.error(["drive", "local"], "drives a base, and there is no drive.to");
  }
  let specs: StreamSpec[] = [];
  try {
    bareStreams(file).forEach(checkStreamName);
    specs = streamSpecs(entries);
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    found.error(["drive", ...error.path], error.problem);
  }
  for (const spec of specs) judgeStream(file, spec, entries[spec.name] as StreamEntry, found);
}

function judgeStream(file: RobotFile, spec: StreamSpec, entry: StreamEntry, found: Findings): void {
  const here = ["drive", "streams", spec.name];
  for (const [key, field, applies, where] of KEYS)
    if (entry[field] !== undefined && !applies(entry)) found.error([...here, key], `is only for ${where}`);
  if (!isVelocity(spec.kind) && !jointStatesAddress(file))
    found.error(here, "a position starts from where its joints are: give drive.joint_states");
  const { scheme, target: address } = parseAddress(entry.to);
  if (scheme !== "lcm" || addressProblem(entry.to, "signal")) return;
  // The LCM rules report schemas that cannot be read.
  if (found.errors.some(({ path }) => path[0] === "lcm")) return;
  found.attempt(here, () => streamEncoder(new Catalogue(file.lcm?.schemas), { ...entry, spec, address }));
}
