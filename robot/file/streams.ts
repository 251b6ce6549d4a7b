/** A robot file's `drive.streams`, for the supervising process and the working process alike. */
import type { StreamSpec } from "../../protocol/drive/streams.ts";
import type { OpenStreams } from "../adapters/adapter.ts";
import { streamSpecs } from "../safety/stream-settings.ts";
import { parseAddress, type Scheme } from "./address.ts";
import type { RobotFile, StreamEntry } from "./schema.ts";

/** The streams that have axes, by name. */
export function streamEntries({ drive }: RobotFile): Record<string, StreamEntry> {
  return Array.isArray(drive?.streams) ? {} : (drive?.streams ?? {});
}

/** The streams that are only listed by name. They go to the socket, with any numbers. */
export function bareStreams({ drive }: RobotFile): string[] {
  return Array.isArray(drive?.streams) ? drive.streams : [];
}

/** Where the joints' positions come from: `drive.joint_states`, or else the channel that shows them. */
export function jointStatesAddress(file: RobotFile): string | undefined {
  if (Object.keys(streamEntries(file)).length === 0) return undefined;
  const shown = Object.entries(file.channels ?? {}).find(
    ([name, { from, encoding }]) =>
      from && !from.includes("*") && (encoding ? encoding === "joints.json.v1" : name === "joints"),
  );
  return file.drive?.jointStates ?? shown?.[1].from;
}

export function streamsTo(
  file: RobotFile,
  scheme: Scheme,
): (StreamEntry & { spec: StreamSpec; address: string })[] {
  const entries = streamEntries(file);
  return streamSpecs(entries).flatMap((spec) => {
    const entry = entries[spec.name] as StreamEntry;
    const address = parseAddress(entry.to);
    return address.scheme === scheme ? [{ ...entry, spec, address: address.target }] : [];
  });
}

/** Opens the outputs that go to these kinds of middleware. Only those that the file uses are loaded. */
export function streamOpener(file: RobotFile, schemes: readonly Scheme[] = ["ros2", "lcm"]): OpenStreams {
  const to = (scheme: Scheme) => (schemes.includes(scheme) ? streamsTo(file, scheme) : []);
  return async (context) => {
    const [ros2, lcm] = [to("ros2"), to("lcm")];
    const ports =
      ros2.length > 0
        ? await (await import("../adapters/ros2/streams.ts")).openRos2Streams(ros2, context, { ...file.ros2 })
        : {};
    for (const stream of lcm)
      ports[stream.spec.name] = (await import("../adapters/lcm/streams.ts")).openLcmStream(
        stream,
        context,
        file.lcm,
      );
    return ports;
  };
}
