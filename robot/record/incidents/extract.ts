/** Copies a span of a black box into one indexed MCAP file. It blocks its thread, so it has a process of its own. */
import { open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { fromBinary } from "@bufbuild/protobuf";
import { McapWriter } from "@mcap/core";
import { startsStream } from "../../../media/video/video-units.ts";
import { CompressedVideoSchema } from "../../../protocol/gen/foxglove/compressed_video_pb.ts";
import { VERSION } from "../../../util/package.ts";
import type { Contents, Message, Topic } from "../../replay/formats/blocks.ts";
import { InputFile } from "../../replay/formats/file.ts";
import { readMcap } from "../../replay/formats/mcap.ts";
import { type History, Recording } from "../../replay/recording.ts";

/** Small, so that a page can seek with little to decompress. */
const CHUNK_BYTES = 2 ** 18;
const KEYFRAME_REACH_NS = 60_000_000_000n;
/** The black box's own topics are events, but for these, whose last value still holds. */
const STATES = ["/reins/state", "/reins/audience"];
/** A span that does not fit is halved at most this often. */
const MAX_HALVINGS = 10;

export interface ExtractJob {
  /** `growing`: it is still being written, so its end may be seen half done. */
  files: { path: string; growing: boolean }[];
  startMs: number;
  endMs: number;
  /** What the span shrinks towards, if its file would pass `maxBytes`. */
  markMs: number;
  maxBytes: number;
  path: string;
}

interface Written {
  bytes: number;
  startMs: number;
  endMs: number;
  /** Messages that the black box had counted as lost. */
  lost: number;
  /** Pictures that never reached it. */
  skippedFrames: number;
}

export type Extracted =
  | (Written & { outcome: "written"; shortened: boolean; damaged: boolean })
  | { outcome: "empty" | "too_large" };

export type ExtractAnswer = Extracted | { outcome: "failed"; message: string; code?: string };

export async function extract(job: ExtractJob): Promise<Extracted> {
  await using stack = new AsyncDisposableStack();
  const parts: Contents[] = [];
  let damaged = false;
  for (const { path, growing } of job.files) {
    const file = await InputFile.open(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
    });
    const contents = file && (await readMcap(stack.use(file)));
    if (!contents || (contents.damage && !growing)) damaged = true;
    if (contents) parts.push(contents);
  }
  const blocks = parts.flatMap((part) => part.blocks);
  if (blocks.length === 0) return { outcome: "empty" };
  const topics = parts.flatMap((part) => part.topics);
  const recording = new Recording(topics, blocks, new AsyncDisposableStack());

  const unfinished = `${job.path}.part`;
  stack.defer(() => rm(unfinished, { force: true }));
  for (let halvings = 0; halvings <= MAX_HALVINGS; halvings++) {
    const nsOf = (ms: number): bigint =>
      BigInt(Math.round(job.markMs + (ms - job.markMs) / 2 ** halvings)) * 1_000_000n;
    const written = await write(
      span(recording, nsOf(job.startMs), nsOf(job.endMs)),
      unfinished,
      job.maxBytes,
    );
    if (!written) continue;
    if (written.startMs === Infinity) return { outcome: "empty" };
    await rename(unfinished, job.path);
    await using folder = await open(dirname(job.path));
    await folder.sync();
    return { outcome: "written", ...written, shortened: halvings > 0, damaged };
  }
  return { outcome: "too_large" };
}

const isVideo = ({ schema }: Topic): boolean => schema?.name === CompressedVideoSchema.typeName;
const isKeyframe = (data: Uint8Array): boolean => startsStream(fromBinary(CompressedVideoSchema, data));

/** Each file lists a topic anew. */
function keyOf({ name, messageEncoding, schema, metadata }: Topic): string {
  const definition = schema && [schema.name, Buffer.from(schema.data).toString("base64")];
  return JSON.stringify([name, messageEncoding, definition, [...(metadata ?? [])]]);
}

/** A message that is carried into the span is logged at its start, and keeps its own time as its publish time. */
type SpanMessage = Message & { logNs?: bigint };

/** The span's messages, after each topic's last earlier one and each camera's frames since its last keyframe. */
async function* span(recording: Recording, startNs: bigint, endNs: bigint): AsyncIterable<SpanMessage> {
  const histories = new Map<Topic, History>();
  const carried = recording.topics.filter(({ name }) => !name.startsWith("/reins/") || STATES.includes(name));
  for (const same of Map.groupBy(carried, keyOf).values()) {
    const history = isVideo(same[0] as Topic)
      ? { standsAlone: isKeyframe, reachNs: KEYFRAME_REACH_NS }
      : { standsAlone: () => true, reachNs: 1n };
    for (const topic of same) histories.set(topic, history);
  }
  const earlier = await recording.stateAt(startNs - 1n, histories, new AbortController().signal);
  const keyed = new Set<string>();
  const plays = ({ topic, data }: Message): boolean => {
    if (isVideo(topic) && !keyed.has(topic.name) && isKeyframe(data)) keyed.add(topic.name);
    return !isVideo(topic) || keyed.has(topic.name);
  };
  // A camera that fell silent long ago would stretch the incident back to then.
  const isRecentVideo = ({ topic, timeNs }: Message): boolean =>
    isVideo(topic) && timeNs >= startNs - KEYFRAME_REACH_NS;
  yield* earlier.filter(isRecentVideo).filter(plays);
  for (const message of earlier) if (!isVideo(message.topic)) yield { ...message, logNs: startNs };
  for await (const message of recording.messages(startNs - 1n)) {
    if (message.timeNs > endNs) return;
    if (plays(message)) yield message;
  }
}

/** Undefined if the file would pass `maxBytes`. */
async function write(
  messages: AsyncIterable<SpanMessage>,
  path: string,
  maxBytes: number,
): Promise<Written | undefined> {
  await using file = await open(path, "w", 0o600);
  const written: Written = { bytes: 0, startMs: Infinity, endMs: -Infinity, lost: 0, skippedFrames: 0 };
  const writer = new McapWriter({
    writable: {
      position: () => BigInt(written.bytes),
      async write(bytes) {
        await file.writeFile(bytes);
        written.bytes += bytes.length;
      },
    },
    chunkSize: CHUNK_BYTES,
    compressChunk: (bytes) => ({ compression: "zstd", compressedData: zstdCompressSync(bytes) }),
  });
  await writer.start({ profile: "", library: `reins ${VERSION}` });
  const [byTopic, byKey] = [new Map<Topic, number>(), new Map<string, number>()];
  const register = async (topic: Topic): Promise<number> => {
    const { name, messageEncoding, schema, metadata } = topic;
    const id =
      byKey.get(keyOf(topic)) ??
      (await writer.registerChannel({
        topic: name,
        messageEncoding,
        schemaId: schema
          ? await writer.registerSchema({ name: schema.name, encoding: schema.encoding, data: schema.data })
          : 0,
        metadata: new Map(metadata),
      }));
    byKey.set(keyOf(topic), id);
    byTopic.set(topic, id);
    return id;
  };
  for await (const { topic, timeNs, logNs = timeNs, data } of messages) {
    const channelId = byTopic.get(topic) ?? (await register(topic));
    await writer.addMessage({ channelId, sequence: 0, logTime: logNs, publishTime: timeNs, data });
    if (written.bytes > maxBytes) return undefined;
    const ms = Number(logNs / 1_000_000n);
    [written.startMs, written.endMs] = [Math.min(written.startMs, ms), Math.max(written.endMs, ms)];
    if (!["/reins/lost", "/reins/skipped"].includes(topic.name)) continue;
    const { messages: count, camera } = JSON.parse(Buffer.from(data).toString());
    if (topic.name === "/reins/lost") written.lost += count;
    else if (camera) written.skippedFrames += count;
  }
  await writer.end();
  await file.datasync();
  return written.bytes > maxBytes ? undefined : written;
}
