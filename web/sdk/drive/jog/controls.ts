import { type Axis, type StreamSpec, TWIST_AXES } from "../../../../protocol/drive/streams.ts";

/** A pair of keys, a stick's axis or a pair of buttons. 0 is forward and back, 1 left and right, and 2 up and down. */
export type Slot = number | "gripper";

/** One axis that a person can move now. */
export interface JogControl {
  slot: Slot;
  stream: StreamSpec;
  axis: Axis;
  /** The axis's place in the stream's values. */
  index: number;
}

/** The streams to choose among. A gripper goes with each of them, unless there are only grippers. */
export function choicesOf(streams: readonly StreamSpec[]): StreamSpec[] {
  const others = streams.filter(({ kind }) => kind !== "gripper");
  return others.length > 0 ? others : [...streams];
}

/** A gripper's axis, then the chosen stream's. The gripper is the first from that stream onwards: with two arms, each has its own. */
export function controlsOf(streams: readonly StreamSpec[], chosen: StreamSpec | undefined): JogControl[] {
  if (!chosen) return [];
  const gripper = [...streams.slice(streams.indexOf(chosen)), ...streams].find(
    ({ kind }) => kind === "gripper",
  );
  return [...new Set([gripper ?? chosen, chosen])].flatMap((stream) =>
    stream.axes.map((axis, index) => ({ slot: slotOf(stream, axis, index), stream, axis, index })),
  );
}

function slotOf({ kind }: StreamSpec, axis: Axis, index: number): Slot {
  if (kind === "gripper") return "gripper";
  if (kind === "twist") return (TWIST_AXES as readonly string[]).indexOf(axis.name);
  // The first joint of an arm or a head turns it left and right.
  return index < 2 ? 1 - index : index;
}
