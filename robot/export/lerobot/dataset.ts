/** The files of a LeRobot dataset, version 3.0. Each episode has a data file, and a video for each camera. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Cell, type Column, type Dtype, writeParquet } from "./parquet.ts";
import { actionNames, type Layout, type Row } from "./rows.ts";
import { type Stats, vectorStats } from "./stats.ts";
import type { DatasetCamera } from "./video.ts";

const FILES_PER_CHUNK = 1000;
const FILE_PATTERN = "chunk-{chunk_index:03d}/file-{file_index:03d}";
/** LeRobot finds a task by the index of a pandas table. */
const TASKS_AS_PANDAS = JSON.stringify({
  index_columns: ["task"],
  column_indexes: [],
  columns: [
    {
      name: "task_index",
      field_name: "task_index",
      pandas_type: "int64",
      numpy_type: "int64",
      metadata: null,
    },
    { name: "task", field_name: "task", pandas_type: "unicode", numpy_type: "object", metadata: null },
  ],
});

interface Place {
  frame: number;
  episode: number;
  index: number;
  task: number;
}

interface Feature {
  name: string;
  dtype: Dtype;
  names?: string[];
  of(row: Row, place: Place): number[] | string;
}

/** LeRobot takes every feature whose name starts with "observation" or "action" for a policy's input or output. */
function featuresOf(layout: Layout, fps: number): Feature[] {
  const features: Feature[] = [
    { name: "observation.state", dtype: "float32", names: layout.state, of: ({ state }) => state },
    { name: "action", dtype: "float32", names: actionNames(layout), of: ({ action }) => action },
    { name: "actor", dtype: "int64", of: ({ actor }) => [actor] },
    { name: "actor_name", dtype: "string", of: ({ actorName }) => actorName },
    { name: "seen_camera", dtype: "string", of: ({ seen }) => seen?.camera ?? "" },
    { name: "seen_age_s", dtype: "float32", of: ({ seen }) => [seen?.ageS ?? -1] },
    { name: "timestamp", dtype: "float32", of: (_, { frame }) => [frame / fps] },
    { name: "frame_index", dtype: "int64", of: (_, { frame }) => [frame] },
    { name: "episode_index", dtype: "int64", of: (_, { episode }) => [episode] },
    { name: "index", dtype: "int64", of: (_, { index }) => [index] },
    { name: "task_index", dtype: "int64", of: (_, { task }) => [task] },
  ];
  return features.filter(({ names }) => names?.length !== 0);
}

function fileOf(episode: number): { chunk: number; file: number; path: string } {
  const [chunk, file] = [Math.floor(episode / FILES_PER_CHUNK), episode % FILES_PER_CHUNK];
  const padded = (index: number): string => String(index).padStart(3, "0");
  return { chunk, file, path: `chunk-${padded(chunk)}/file-${padded(file)}` };
}

export class Dataset {
  readonly #folder: string;
  readonly #fps: number;
  readonly #features: Feature[];
  readonly #tasks: string[] = [];
  /** By feature, every row's numbers. */
  readonly #numbers = new Map<string, number[][][]>();
  readonly #episodes: [name: string, dtype: Dtype, cell: Cell][][] = [];
  #frames = 0;

  constructor(folder: string, layout: Layout, fps: number) {
    this.#folder = folder;
    this.#fps = fps;
    this.#features = featuresOf(layout, fps);
  }

  get frames(): number {
    return this.#frames;
  }

  /** Where a video of the next episode goes. */
  videoPath(key: string): string {
    return join(this.#folder, "videos", key, `${fileOf(this.#episodes.length).path}.mp4`);
  }

  /** `videos` has the statistics of each video, by its feature's name. */
  async addEpisode(taskText: string, rows: Row[], videos: ReadonlyMap<string, Stats>): Promise<void> {
    if (!this.#tasks.includes(taskText)) this.#tasks.push(taskText);
    const [episode, task, first] = [this.#episodes.length, this.#tasks.indexOf(taskText), this.#frames];
    const stats = new Map(videos);
    const columns = this.#features.map(({ name, dtype, of }): Column => {
      const values = rows.map((row, frame) => of(row, { frame, episode, index: first + frame, task }));
      if (dtype === "string") return { name, dtype, cells: values };
      const numbers = values as number[][];
      stats.set(name, vectorStats(numbers));
      this.#numbers.set(name, [...(this.#numbers.get(name) ?? []), numbers]);
      // LeRobot stores a feature of one number as that number.
      return { name, dtype, cells: numbers[0]?.length === 1 ? numbers.flat() : numbers };
    });
    const { chunk, file, path } = fileOf(episode);
    await writeParquet(join(this.#folder, "data", `${path}.parquet`), columns);
    this.#frames += rows.length;

    type Entry = [string, Dtype, Cell];
    const location = (prefix: string, chunkIndex: number, fileIndex: number): Entry[] => [
      [`${prefix}/chunk_index`, "int64", chunkIndex],
      [`${prefix}/file_index`, "int64", fileIndex],
    ];
    this.#episodes.push([
      ["episode_index", "int64", episode],
      ["tasks", "string", [taskText]],
      ["length", "int64", rows.length],
      ...location("data", chunk, file),
      ["dataset_from_index", "int64", first],
      ["dataset_to_index", "int64", this.#frames],
      ...videos
        .keys()
        .flatMap((key): Entry[] => [
          ...location(`videos/${key}`, chunk, file),
          [`videos/${key}/from_timestamp`, "float64", 0],
          [`videos/${key}/to_timestamp`, "float64", rows.length / this.#fps],
        ]),
      ...stats
        .entries()
        .flatMap(([key, own]) =>
          Object.entries(own).map(
            ([name, cell]): Entry => [`stats/${key}/${name}`, name === "count" ? "int64" : "float64", cell],
          ),
        ),
      ...location("meta/episodes", 0, 0),
    ]);
  }

  /** There is at least one episode. `cameras` is by the feature's name. */
  async finish(robot: string, cameras: ReadonlyMap<string, DatasetCamera>): Promise<void> {
    const [meta, episodes, fps] = [join(this.#folder, "meta"), this.#episodes, this.#fps];
    await writeParquet(
      join(meta, "episodes", `${fileOf(0).path}.parquet`),
      (episodes[0] ?? []).map(([name, dtype], at) => ({
        name,
        dtype,
        cells: episodes.map((entries) => entries[at]?.[2] as Cell),
      })),
    );
    await writeParquet(
      join(meta, "tasks.parquet"),
      [
        { name: "task_index", dtype: "int64", cells: [...this.#tasks.keys()] },
        { name: "task", dtype: "string", cells: this.#tasks },
      ],
      { pandas: TASKS_AS_PANDAS },
    );
    const writeJson = (name: string, value: object): Promise<void> =>
      writeFile(join(meta, name), `${JSON.stringify(value, undefined, 2)}\n`);
    await writeJson(
      "stats.json",
      Object.fromEntries([
        ...cameras.entries().map(([key, { pixels }]) => [key, pixels.stats]),
        ...this.#numbers.entries().map(([name, numbers]) => [name, vectorStats(numbers.flat())]),
      ]),
    );
    await writeJson("info.json", {
      codebase_version: "v3.0",
      robot_type: robot,
      total_episodes: episodes.length,
      total_frames: this.#frames,
      total_tasks: this.#tasks.length,
      chunks_size: FILES_PER_CHUNK,
      data_files_size_in_mb: 100,
      video_files_size_in_mb: 200,
      fps,
      splits: { train: `0:${episodes.length}` },
      data_path: `data/${FILE_PATTERN}.parquet`,
      video_path: cameras.size > 0 ? `videos/{video_key}/${FILE_PATTERN}.mp4` : null,
      features: Object.fromEntries([
        ...cameras.entries().map(([key, camera]) => [key, videoFeature(camera, fps)]),
        ...this.#features.map(({ name, dtype, names = null }) => [
          name,
          { dtype, shape: [names?.length ?? 1], names },
        ]),
      ]),
    });
  }
}

function videoFeature({ size }: DatasetCamera, fps: number): object {
  return {
    dtype: "video",
    shape: [size?.height, size?.width, 3],
    names: ["height", "width", "channels"],
    info: {
      "video.height": size?.height,
      "video.width": size?.width,
      "video.codec": "h264",
      "video.pix_fmt": "yuv420p",
      "video.is_depth_map": false,
      "video.fps": fps,
      "video.channels": 3,
      has_audio: false,
    },
  };
}
