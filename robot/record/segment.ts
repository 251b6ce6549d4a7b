import { type FileHandle, open, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { crc32, zstdCompress, zstdDecompress } from "node:zlib";
import { MCAP_MAGIC, McapRecordBuilder, Opcode } from "@mcap/core";
import { VERSION } from "../../util/package.ts";

const RECORD_HEADER_BYTES = 9;
/** Where a chunk's CRC and its zstd frame lie in the record. */
const CHUNK_CRC_AT = 33;
const CHUNK_DATA_AT = 53;

export interface Topic {
  name: string;
  messageEncoding: string;
  schema?: { name: string; encoding: string; data: Uint8Array };
  metadata?: Record<string, string>;
}

export interface Entry {
  topic: Topic;
  timeNs: bigint;
  data: Uint8Array;
  /** For a frame of H.264. A delta needs every frame since the last key. */
  video?: "key" | "delta";
}

function build(write: (builder: McapRecordBuilder) => void): Uint8Array {
  const builder = new McapRecordBuilder();
  write(builder);
  return builder.buffer;
}

const HEAD = build((builder) => {
  builder.writeMagic();
  builder.writeHeader({ profile: "", library: `reins ${VERSION}` });
});

const TAIL = build((builder) => {
  builder.writeDataEnd({ dataSectionCrc: 0 });
  builder.writeFooter({ summaryStart: 0n, summaryOffsetStart: 0n, summaryCrc: 0 });
  builder.writeMagic();
});

/**
 * One MCAP file that is whole after every append: each chunk is written over the file's ending, with
 * a new ending behind it, and flushed. So it needs no closing, and has no index.
 */
export class Segment {
  readonly #file: FileHandle;
  readonly #ids = new Map<Topic, number>();
  #end = 0;

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  static async create(path: string): Promise<Segment> {
    const segment = new Segment(await open(path, "wx", 0o600));
    try {
      await segment.#write(HEAD);
      await using folder = await open(dirname(path));
      await folder.sync();
      return segment;
    } catch (error) {
      await segment.close();
      throw error;
    }
  }

  get bytes(): number {
    return this.#end + TAIL.length;
  }

  async append(entries: Entry[]): Promise<void> {
    const records = build((builder) => {
      for (const { topic, timeNs, data } of entries) {
        const channelId = this.#ids.get(topic) ?? this.#declare(topic, builder);
        builder.writeMessage({ channelId, sequence: 0, logTime: timeNs, publishTime: timeNs, data });
      }
    });
    const times = BigInt64Array.from(entries, ({ timeNs }) => timeNs).sort();
    const chunk = {
      messageStartTime: times.at(0) ?? 0n,
      messageEndTime: times.at(-1) ?? 0n,
      uncompressedSize: BigInt(records.length),
      uncompressedCrc: crc32(records),
      compression: "zstd",
      records: await promisify(zstdCompress)(records),
    };
    await this.#write(build((builder) => builder.writeChunk(chunk)));
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  #declare(topic: Topic, builder: McapRecordBuilder): number {
    const { name, messageEncoding, schema, metadata = {} } = topic;
    const id = this.#ids.size + 1;
    this.#ids.set(topic, id);
    if (schema) builder.writeSchema({ id, ...schema });
    const schemaId = schema ? id : 0;
    builder.writeChannel({
      id,
      schemaId,
      topic: name,
      messageEncoding,
      metadata: new Map(Object.entries(metadata)),
    });
    return id;
  }

  async #write(records: Uint8Array): Promise<void> {
    const { bytesWritten } = await this.#file.writev([records, TAIL], this.#end);
    if (bytesWritten < records.length + TAIL.length)
      throw Object.assign(new Error("the disk is full"), { code: "ENOSPC" });
    await this.#file.datasync();
    this.#end += records.length;
  }
}

/** Ends a segment after its last whole chunk, if a power cut or a full disk tore a write. */
export async function repairTornSegment(path: string): Promise<void> {
  const bytes = await readFile(path);
  const lengthAt = (at: number): number =>
    at + RECORD_HEADER_BYTES > bytes.length ? 0 : RECORD_HEADER_BYTES + Number(bytes.readBigUInt64LE(at + 1));
  const headed = bytes[MCAP_MAGIC.length] === Opcode.HEADER && lengthAt(MCAP_MAGIC.length) > 0;
  let end = headed ? MCAP_MAGIC.length + lengthAt(MCAP_MAGIC.length) : 0;
  if (end > bytes.length) end = 0;
  while (end > 0 && (await isWholeChunk(bytes.subarray(end, end + lengthAt(end))))) end += lengthAt(end);
  if (end > 0 && bytes.subarray(end).equals(TAIL)) return;
  await using file = await open(path, "r+");
  await file.truncate(end);
  await file.writev(end > 0 ? [TAIL] : [HEAD, TAIL], end);
  await file.datasync();
}

/** It decompresses off the event loop, since a segment is also repaired while the robot drives. */
async function isWholeChunk(record: Buffer): Promise<boolean> {
  if (record[0] !== Opcode.CHUNK) return false;
  try {
    const whole = record.length === RECORD_HEADER_BYTES + Number(record.readBigUInt64LE(1));
    return (
      whole &&
      crc32(await promisify(zstdDecompress)(record.subarray(CHUNK_DATA_AT))) ===
        record.readUInt32LE(CHUNK_CRC_AT)
    );
  } catch {
    return false;
  }
}
