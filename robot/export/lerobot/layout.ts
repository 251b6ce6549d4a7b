import { isDeepStrictEqual } from "node:util";
import { jointsOf } from "../../../protocol/drive/streams.ts";
import type { EpisodeLog } from "./episode.ts";
import { BASE, type Layout } from "./rows.ts";

/** What the choice of a dataset's columns needs of an episode. */
export interface Outline {
  path: string;
  header: EpisodeLog["header"];
  state: string[];
  /** The outputs that someone commanded. */
  commanded: Set<string>;
}

export function outlineOf(path: string, { header, state, actions }: EpisodeLog): Outline {
  const given = actions.filter(({ value }) => value.by !== undefined && !value.earlier);
  return {
    path,
    header,
    state: [...state.keys()].sort(),
    commanded: new Set(given.map(({ value }) => value.stream ?? BASE)),
  };
}

/** The action holds the chosen outputs, or else the base, the grippers and each stream that an episode commands. */
export function layoutOf(outlines: Outline[], chosen: string[] | undefined): Layout {
  const first = outlines[0] as Outline;
  const shapeOf = ({ header: { cameras, base, streams }, state }: Outline) => ({
    cameras: cameras.toSorted(),
    state,
    outputs: [
      ...(base ? [BASE] : []),
      ...streams.map(({ name, kind, axes }) => `${name}: ${kind} of ${axes.map((axis) => axis.name)}`),
    ],
  });
  for (const other of outlines)
    for (const part of ["cameras", "state", "outputs"] as const) {
      const [its, firsts] = [shapeOf(other)[part], shapeOf(first)[part]];
      if (!isDeepStrictEqual(its, firsts))
        throw new Error(
          `${other.path} has the ${part} ${JSON.stringify(its)}, but ${first.path} has ${JSON.stringify(firsts)}: export them apart`,
        );
    }

  const { base, streams } = first.header;
  const offered = [...(base ? [BASE] : []), ...streams.map(({ name }) => name)];
  const unknown = chosen?.find((name) => !offered.includes(name));
  if (unknown !== undefined)
    throw new Error(`the robot has no output ${JSON.stringify(unknown)}, only ${offered.join(", ")}`);
  const isUsed = (name: string): boolean => outlines.some(({ commanded }) => commanded.has(name));
  const anyUsed = offered.some(isUsed);
  const joints = streams.flatMap(jointsOf).filter((name) => first.state.includes(name));
  return {
    state: [...new Set([...joints, ...first.state])],
    base: base && (chosen?.includes(BASE) ?? true),
    streams: streams.filter(
      ({ name, kind }) => chosen?.includes(name) ?? (kind === "gripper" || isUsed(name) || !anyUsed),
    ),
  };
}
