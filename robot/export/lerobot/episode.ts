/** Reads all of an episode's file but its pictures. Times are milliseconds since the file's first message. */
import type { Pose } from "../../../protocol/encodings/values.ts";
import { CompressedVideoSchema } from "../../../protocol/gen/foxglove/compressed_video_pb.ts";
import type { EpisodeMessages } from "../../record/episodes/format.ts";
import { ENCODING_KEY } from "../../record/topics.ts";
import type { Message, Topic } from "../../replay/formats/blocks.ts";
import type { Recording } from "../../replay/recording.ts";

export interface Timed<T> {
  timeMs: number;
  value: T;
}

export interface EpisodeLog {
  header: EpisodeMessages["episode"];
  startMs: number;
  endMs: number;
  /** By camera, the time of each frame. */
  frames: Map<string, Timed<undefined>[]>;
  /** By the name that it has in the dataset, each measured number. */
  state: Map<string, Timed<number>[]>;
  actions: Timed<EpisodeMessages["action"]>[];
  drivers: Timed<EpisodeMessages["driver"]>[];
  problems: string[];
}

export function isCamera({ schema, metadata }: Topic): boolean {
  return schema?.name === CompressedVideoSchema.typeName || metadata?.get(ENCODING_KEY) === "jpeg.v1";
}

function json<T>({ data }: Message): T {
  return JSON.parse(new TextDecoder().decode(data)) as T;
}

export async function readEpisode(recording: Recording): Promise<EpisodeLog> {
  let header: EpisodeLog["header"] | undefined;
  let [startMs, endMs]: (number | undefined)[] = [];
  const log = { frames: new Map(), state: new Map(), actions: [], drivers: [], problems: [] } as Omit<
    EpisodeLog,
    "header" | "startMs" | "endMs"
  >;
  /** From channels. They count for the joints that the drive does not measure. */
  const shownJoints: EpisodeLog["state"] = new Map();
  for await (const message of recording.messages()) {
    const { name, metadata } = message.topic;
    const timeMs = Number(message.timeNs - recording.startNs) / 1e6;
    const encoding = metadata?.get(ENCODING_KEY);
    const measure = (into: EpisodeLog["state"], prefix: string, values: object): void => {
      for (const [key, value] of Object.entries(values))
        if (Number.isFinite(value)) append(into, prefix + key, { timeMs, value });
    };
    if (isCamera(message.topic)) append(log.frames, name, { timeMs, value: undefined });
    else if (name === "/reins/episode") header = json(message);
    else if (name === "/reins/action") log.actions.push({ timeMs, value: json(message) });
    else if (name === "/reins/driver") log.drivers.push({ timeMs, value: json(message) });
    else if (name === "/reins/joints") measure(log.state, "", json(message));
    else if (name === "/reins/odometry") measure(log.state, "base.", json(message));
    else if (encoding === "joints.json.v1") measure(shownJoints, "", json(message));
    else if (name === "odom" && encoding === "pose.json.v1") {
      const { x, y, yaw } = json<Pose>(message);
      measure(log.state, "odom.", { x, y, yaw });
    } else if (name === "/reins/episode_event") {
      const { event, text = "" } = json<EpisodeMessages["episode_event"]>(message);
      if (event === "started") startMs = timeMs;
      if (event === "ended") endMs = timeMs;
      if (event === "problem") log.problems.push(text);
    }
  }
  if (!header) throw new Error("it is no episode");
  if (header.version !== 1) throw new Error("it is from a later version of Reins");
  if (startMs === undefined) throw new Error("it ended before every camera had given a picture");
  if (endMs === undefined) log.problems.push("It was cut short.");
  for (const [name, values] of shownJoints) if (!log.state.has(name)) log.state.set(name, values);
  return { ...log, header, startMs, endMs: endMs ?? Number(recording.endNs - recording.startNs) / 1e6 };
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key) ?? [];
  list.push(item);
  lists.set(key, list);
}
