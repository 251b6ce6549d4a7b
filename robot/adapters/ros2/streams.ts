import { isVelocity, type StreamSpec } from "../../../protocol/drive/streams.ts";
import type { StreamPort } from "../../bridge/drive/streams.ts";
import type { OpenStreams } from "../adapter.ts";
import { resolveName } from "./names.ts";
import type { Ros2Options } from "./options.ts";
import { openOutputHelper } from "./output-helper.ts";

export interface Ros2Stream {
  spec: StreamSpec;
  /** A topic, or a gripper's action. */
  address: string;
  /** The frame that a twist is given in. */
  frame?: string;
  /** For a gripper's action. */
  maxEffort?: number;
}

interface ControllerStatus {
  /** In which the robot's nodes take the address, and in which this kind of stream can be sent. */
  types: string[];
  accepted: string[];
  matched: boolean;
  /** How often a subscriber has joined during motion. The helper then sends nothing until it is given a stop. */
  joins: number;
  missingPackage?: string;
}

interface Status {
  taken: number;
  streams: Record<string, ControllerStatus>;
}

/** The streams' topics and actions, through a helper that does nothing else and is replaced if it dies or freezes. */
export async function openRos2Streams(
  given: readonly Ros2Stream[],
  context: Parameters<OpenStreams>[0],
  options: Ros2Options = {},
): Promise<Record<string, StreamPort>> {
  const streams = given.map(({ spec, address, frame = "base_link", maxEffort }) => ({
    name: spec.name,
    kind: spec.kind,
    axes: spec.axes.map(({ name }) => name),
    address: resolveName(address, options),
    frame,
    maxEffort,
  }));
  const running = new Set<string>();
  /** A velocity that was never commanded gets no zero, which could cancel another node's motion. */
  const commanded = new Set<string>();
  const warned = new Map<string, string>();
  const joins = new Map<string, number>();
  const report = (name: string, warning: string): void => {
    if (warning !== warned.get(name)) context.warn(name, warning, warning !== "");
    warned.set(name, warning);
  };

  const helper = await openOutputHelper<Status>({
    ...context,
    script: "streams.py",
    argument: JSON.stringify(streams),
    python: options.python,
    label: "the publisher of the command streams",
    stops: () =>
      streams
        .filter(({ name, kind }) => isVelocity(kind) && commanded.has(name))
        .map(({ name, axes }) => ({ name, values: axes.map(() => 0), stop: true })),
    isAtRest: () => running.size === 0,
    onStatus(status) {
      for (const { name, address } of streams) {
        const controller = status.streams[name] as ControllerStatus;
        if (controller.joins > (joins.get(name) ?? 0)) report(name, `A subscriber of ${address} has joined.`);
        joins.set(name, controller.joins);
        report(name, warningOf(address, controller));
      }
    },
    onFailure() {
      for (const { name, address } of streams)
        report(name, `The publisher of ${address} has failed, and is starting again.`);
    },
  });

  // Each port is closed after its last stop, so the helper stays until the last port has gone.
  let open = streams.length;
  const portOf = (name: string): StreamPort => ({
    // A controller's subscription may be best effort.
    lossy: true,
    write(values, cause) {
      const stop = cause !== "command";
      commanded.add(name);
      running[stop ? "delete" : "add"](name);
      helper.send({ name, values, stop });
    },
    close: () => (--open === 0 ? helper.close() : undefined),
  });
  return Object.fromEntries(streams.map(({ name }) => [name, portOf(name)]));
}

function warningOf(address: string, { types, accepted, matched, missingPackage }: ControllerStatus): string {
  if (missingPackage) return `${address} needs ${missingPackage}. Is the workspace that has it sourced?`;
  if (types.length === 0) return `Nobody listens to ${address}. Is its controller running?`;
  if (!types.some((type) => accepted.includes(type)))
    return `${address} takes ${types.join(" and ")}, and this kind of stream sends ${accepted.join(" or ")}.`;
  return matched ? "" : `The controller of ${address} has not connected yet.`;
}
