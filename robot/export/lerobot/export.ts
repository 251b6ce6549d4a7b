import { existsSync } from "node:fs";
import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import type { Log } from "../../../util/log.ts";
import { openRecording } from "../../replay/open.ts";
import type { Recording } from "../../replay/recording.ts";
import { Dataset } from "./dataset.ts";
import { type EpisodeLog, isCamera, readEpisode } from "./episode.ts";
import { layoutOf, type Outline, outlineOf } from "./layout.ts";
import { actionNames, type Layout, nearestIndices, rowsOf, rowTimes } from "./rows.ts";
import { DatasetCamera, VideoWriter } from "./video.ts";

/** A row whose picture or state is further away than this gets its episode a warning. */
const MAX_GAP_MS = 500;

export interface LeRobotOptions {
  fps: number;
  /** The outputs that make up the action: "base" and the names of streams. */
  actions?: string[];
  log: Pick<Log, "warn">;
}

export interface LeRobotSummary {
  episodes: number;
  frames: number;
  state: string[];
  action: string[];
}

/** Writes episodes, given as files or folders of them, as a LeRobot dataset in a new folder. */
export async function exportLeRobot(
  paths: string[],
  folder: string,
  options: LeRobotOptions,
): Promise<LeRobotSummary> {
  if (existsSync(folder)) throw new Error(`${folder} exists already: name another folder, or move it away`);
  const outlines: Outline[] = [];
  for (const path of new Set((await Promise.all(paths.map(episodeFiles))).flat()))
    outlines.push(await withEpisode(path, async (_, episode) => outlineOf(path, episode)));
  const layout = layoutOf(outlines, options.actions);
  const { header } = outlines[0] as Outline;
  const action = actionNames(layout);
  if (action.length === 0)
    throw new Error("the robot has no base and no stream with axes, so there is no action");
  const withAxes = new Set(["base", ...header.streams.map(({ name }) => name)]);
  for (const name of new Set(outlines.flatMap(({ commanded }) => [...commanded.difference(withAxes)])))
    options.log.warn(`the stream ${JSON.stringify(name)} has no axes, and is left out`);

  const life = new AbortController();
  await mkdir(folder, { recursive: true, mode: 0o700 });
  try {
    const dataset = new Dataset(folder, layout, options.fps);
    const cameras = new Map(
      featureNames(header.cameras).map(([name, key]) => [
        name,
        { key, camera: new DatasetCamera(life.signal) },
      ]),
    );
    for (const { path } of outlines)
      await withEpisode(path, (recording, episode) =>
        addEpisode(
          { path, recording, episode },
          { dataset, layout, cameras, signal: life.signal, ...options },
        ),
      );
    await dataset.finish(header.robot, new Map(cameras.values().map(({ key, camera }) => [key, camera])));
    return { episodes: outlines.length, frames: dataset.frames, state: layout.state, action };
  } catch (error) {
    life.abort();
    await rm(folder, { recursive: true, maxRetries: 3 });
    throw error;
  } finally {
    life.abort();
  }
}

interface Target extends LeRobotOptions {
  dataset: Dataset;
  layout: Layout;
  cameras: ReadonlyMap<string, { key: string; camera: DatasetCamera }>;
  signal: AbortSignal;
}

async function addEpisode(
  { path, recording, episode }: { path: string; recording: Recording; episode: EpisodeLog },
  { dataset, layout, cameras, signal, fps, log }: Target,
): Promise<void> {
  const timesMs = rowTimes(episode, fps);
  const rows = rowsOf(episode, layout, timesMs);
  for (const problem of [...episode.problems, ...gapsOf(episode, timesMs)]) log.warn(`${path}: ${problem}`);
  const writers = new Map<string, { key: string; writer: VideoWriter }>();
  for (const [name, { key, camera }] of cameras) {
    const frames = episode.frames.get(name);
    if (!frames) throw new Error(`it has no picture from "${name}"`);
    const writer = new VideoWriter(camera, nearestIndices(frames, timesMs), {
      path: dataset.videoPath(key),
      fps,
      signal,
    });
    writers.set(name, { key, writer });
  }
  for await (const message of recording.messages())
    if (isCamera(message.topic)) await writers.get(message.topic.name)?.writer.add(message);
  for (const { writer } of writers.values()) await writer.finish();
  await dataset.addEpisode(
    episode.header.task,
    rows,
    new Map(writers.values().map(({ key, writer }) => [key, writer.pixels.stats])),
  );
}

function gapsOf({ frames, state }: EpisodeLog, timesMs: number[]): string[] {
  const names = [...frames, ...state]
    .filter(([, samples]) =>
      nearestIndices(samples, timesMs).some(
        (at, row) => Math.abs((samples[at]?.timeMs as number) - (timesMs[row] as number)) > MAX_GAP_MS,
      ),
    )
    .map(([name]) => JSON.stringify(name));
  return names.length === 0
    ? []
    : [`Some rows are over ${MAX_GAP_MS} ms from the nearest value of ${names.join(", ")}.`];
}

/** A feature's name is also a folder's, and LeRobot refuses a slash in it. */
function featureNames(cameras: string[]): [name: string, key: string][] {
  const taken = new Set<string>();
  return cameras.map((name) => {
    const base = `observation.images.${name.replace(/[^\w-]+/g, "_").replace(/^_/, "")}`;
    let key = base;
    for (let count = 2; taken.has(key); count++) key = `${base}_${count}`;
    taken.add(key);
    return [name, key];
  });
}

async function episodeFiles(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => name.endsWith(".mcap"));
  if (names.length === 0) throw new Error(`${path} holds no kept episode`);
  return names.sort().map((name) => join(path, name));
}

/** A torn ending is what a crash leaves, and the episode's own problems tell of it. Damage elsewhere would give wrong rows. */
async function withEpisode<T>(
  path: string,
  use: (recording: Recording, episode: EpisodeLog) => Promise<T>,
): Promise<T> {
  const damage: unknown[] = [];
  const recording = await openRecording([path], { log: { warn: (text: unknown) => void damage.push(text) } });
  damage.length = 0;
  try {
    const episode = await readEpisode(recording);
    if (damage.length > 0) throw new Error("a part of it is damaged");
    return await use(recording, episode);
  } catch (error) {
    throw new Error(`${path} cannot be exported: ${reasonOf(error)}`);
  } finally {
    await recording.close();
  }
}
