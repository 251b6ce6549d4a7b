/** Puts an episode's messages, each at its own time, on a dataset's fixed rate. */
import { isVelocity, moveSameJoints, type StreamSpec } from "../../../protocol/drive/streams.ts";
import type { EpisodeLog, Timed } from "./episode.ts";

export const ACTORS = { nobody: 0, person: 1, program: 2 };
export const BASE = "base";
const BASE_AXES = ["vx", "vy", "wz"];

/** What the vectors of every episode in a dataset hold. */
export interface Layout {
  state: string[];
  base: boolean;
  streams: StreamSpec[];
}

export interface Row {
  state: number[];
  action: number[];
  actor: number;
  actorName: string;
  /** The frame that the newest action answered: its camera, and how long before this row it was taken. */
  seen?: { camera: string; ageS: number };
}

type Action = EpisodeLog["actions"][number]["value"];

export function actionNames({ base, streams }: Layout): string[] {
  return [
    ...(base ? BASE_AXES.map((axis) => `${BASE}.${axis}`) : []),
    ...streams.flatMap(({ name, axes }) => axes.map((axis) => `${name}.${axis.name}`)),
  ];
}

export function rowTimes({ startMs, endMs }: Pick<EpisodeLog, "startMs" | "endMs">, fps: number): number[] {
  const length = Math.floor(((endMs - startMs) * fps) / 1000) + 1;
  return Array.from({ length }, (_, index) => startMs + (index * 1000) / fps);
}

/** For each of the rising times, the index of the sample that is nearest to it. Of equals, the last. */
export function nearestIndices(samples: readonly Timed<unknown>[], timesMs: number[]): number[] {
  let index = 0;
  return timesMs.map((timeMs) => {
    const distance = (at: number): number => Math.abs((samples[at]?.timeMs ?? Infinity) - timeMs);
    while (index + 1 < samples.length && distance(index + 1) <= distance(index)) index++;
    return index;
  });
}

/** The state is the nearest in time, and the action is the one in force. */
export function rowsOf(log: EpisodeLog, layout: Layout, timesMs: number[]): Row[] {
  const measured = new Map(
    log.state
      .entries()
      .map(([name, samples]) => [
        name,
        nearestIndices(samples, timesMs).map((at) => (samples[at] as Timed<number>).value),
      ]),
  );
  const outputs = new Map<string | undefined, Action>();
  let [nextAction, nextDriver] = [0, 0];
  return timesMs.map((timeMs, row) => {
    for (
      let next = log.actions[nextAction];
      next && next.timeMs <= timeMs;
      next = log.actions[++nextAction]
    ) {
      outputs.delete(next.value.stream);
      outputs.set(next.value.stream, next.value);
    }
    const newest = [...outputs.values()].findLast(({ cause }) => cause === "command");
    while ((log.drivers[nextDriver]?.timeMs ?? Infinity) <= timeMs) nextDriver++;
    const driver = log.drivers[nextDriver - 1]?.value;
    const joint = (name: string): number => {
      const value = measured.get(name)?.[row];
      if (value === undefined) throw new Error(`it has no measured value of "${name}"`);
      return value;
    };
    const { camera, frame_capture_ms: captureMs } = newest ?? {};
    return {
      state: layout.state.map(joint),
      action: [
        ...(layout.base ? (outputs.get(undefined)?.values ?? [0, 0, 0]) : []),
        ...layout.streams.flatMap((stream) => streamAction(stream, outputs, log.header.streams, joint)),
      ],
      actor: driver?.name === undefined ? ACTORS.nobody : driver.person ? ACTORS.person : ACTORS.program,
      actorName: driver?.name ?? "",
      seen:
        camera === undefined || captureMs === undefined
          ? undefined
          : { camera, ageS: (log.header.clock_ms + timeMs - captureMs) / 1000 },
    };
  });
}

/**
 * `outputs` has each one's last action, oldest first. Zero would be a leap for a position, so one that has no
 * target in force takes its joint's measured position.
 */
function streamAction(
  stream: StreamSpec,
  outputs: ReadonlyMap<string | undefined, Action>,
  all: StreamSpec[],
  joint: (name: string) => number,
): number[] {
  const last = outputs.get(stream.name);
  if (isVelocity(stream.kind)) return last?.values ?? stream.axes.map(() => 0);
  const sharing = all.filter((other) => moveSameJoints(stream, other)).map(({ name }) => name);
  const isLastToMove =
    [...outputs.keys()].findLast((name) => sharing.includes(name as string)) === stream.name;
  // The robot's own code may have moved the joints since a stop before the episode.
  const holds = !last?.earlier || last.cause === "command";
  return stream.axes.map(({ name, grips }, axis) => {
    const inForce = isLastToMove && (holds || grips || stream.kind === "gripper");
    return (inForce ? last?.values[axis] : undefined) ?? joint(name);
  });
}
