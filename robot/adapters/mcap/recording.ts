import { type FileHandle, open } from "node:fs/promises";
import { zstdDecompressSync } from "node:zlib";
import {
  type Channel,
  type DecompressHandlers,
  hasMcapPrefix,
  MCAP_MAGIC,
  McapIndexedReader,
  McapStreamReader,
  type Message,
  type Schema,
  type TypedMcapRecord,
} from "@mcap/core";
import lz4 from "lz4js";

/** Recorders write chunks of about 1 MiB, or of one message where that is larger. */
const MAX_CHUNK_BYTES = 2 ** 30;
const READ_BYTES = 2 ** 18;

export interface Topic extends Channel {
  schema: Schema | undefined;
}

/** An MCAP file, which stays on disk. */
export interface Recording {
  topics: Topic[];
  /** Why the messages end early, in a file that was never finished. */
  damage?: string;
  /** From the start, in the order of their log times where the file has an index. */
  messages(): AsyncIterable<Message>;
  close(): Promise<void>;
}

function bounded(decompress: (bytes: Uint8Array, size: number) => Uint8Array): DecompressHandlers[string] {
  return (bytes, size) => {
    if (size > MAX_CHUNK_BYTES) throw new Error(`a chunk claims ${size} bytes, and the limit is 1 GiB`);
    return decompress(bytes, Number(size));
  };
}

const decompressHandlers: DecompressHandlers = {
  zstd: bounded((bytes, size) => zstdDecompressSync(bytes, { maxOutputLength: Math.max(size, 1) })),
  lz4: bounded(lz4.decompress),
};

export async function openRecording(path: string): Promise<Recording> {
  await using stack = new AsyncDisposableStack();
  const file = stack.use(await open(path));
  const stats = await file.stat();
  const start = stats.isFile() ? await readAt(file, 0, MCAP_MAGIC.length) : new Uint8Array();
  if (!hasMcapPrefix(new DataView(start.buffer)))
    throw new Error(
      `${path} is no MCAP file. Give the .mcap file itself; "mcap convert" makes one from a .bag or .db3.`,
    );
  const recording = (await withIndex(file, stats.size)) ?? (await withoutIndex(file));
  if (recording.topics.length === 0)
    throw new Error(`${path} holds no topics${recording.damage ? `: ${recording.damage}` : ""}`);
  stack.move();
  return { ...recording, close: () => file.close() };
}

async function readAt(file: FileHandle, position: number, length: number): Promise<Uint8Array> {
  const { buffer, bytesRead } = await file.read(new Uint8Array(length), 0, length, position);
  return bytesRead === length ? buffer : buffer.slice(0, bytesRead);
}

async function withIndex(file: FileHandle, size: number): Promise<Omit<Recording, "close"> | undefined> {
  const readable = {
    size: async () => BigInt(size),
    read: (offset: bigint, length: bigint) => readAt(file, Number(offset), Math.min(Number(length), size)),
  };
  const reader = await McapIndexedReader.Initialize({ readable, decompressHandlers }).catch(() => undefined);
  if (!reader?.chunkIndexes.length || reader.chunkIndexes.some((chunk) => chunk.messageIndexLength === 0n))
    return undefined;
  const topics = [...reader.channelsById.values()].map((channel) => ({
    ...channel,
    schema: reader.schemasById.get(channel.schemaId),
  }));
  const complete = topics.length > 0 && topics.every(({ schemaId, schema }) => schemaId === 0 || schema);
  return complete ? { topics, messages: () => reader.readMessages() } : undefined;
}

/** Reads the file once for its topics. */
async function withoutIndex(file: FileHandle): Promise<Omit<Recording, "close">> {
  const schemas = new Map<number, Schema>();
  const topics = new Map<number, Topic>();
  let damage: string | undefined;
  let count = 0;
  try {
    for await (const record of records(file)) {
      if (record.type === "Schema") schemas.set(record.id, record);
      if (record.type === "Channel")
        topics.set(record.id, { ...record, schema: schemas.get(record.schemaId) });
      if (record.type === "Message") count++;
    }
  } catch (error) {
    damage = (error as Error).message;
  }
  async function* messages(): AsyncIterable<Message> {
    let left = count;
    if (left === 0) return;
    for await (const record of records(file)) {
      if (record.type !== "Message") continue;
      yield record;
      if (--left === 0) return;
    }
  }
  return { topics: [...topics.values()], damage, messages };
}

async function* records(file: FileHandle): AsyncIterable<TypedMcapRecord> {
  const reader = new McapStreamReader({ decompressHandlers });
  for (let position = 0; !reader.done(); ) {
    const bytes = await readAt(file, position, READ_BYTES);
    if (bytes.length === 0) throw new Error("the file was cut short");
    position += bytes.length;
    reader.append(bytes);
    for (let record = reader.nextRecord(); record; record = reader.nextRecord()) yield record;
  }
}
