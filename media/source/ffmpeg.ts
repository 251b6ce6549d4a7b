import { execFile } from "node:child_process";
import type { Readable } from "node:stream";
import { promisify } from "node:util";
import { type Subprocess, spawnSubprocess } from "../../util/child-process.ts";
import { findProgram } from "../../util/install/programs.ts";
import { KEEP_HEAP } from "./keep-heap.ts";

export const NO_FFMPEG = "ffmpeg is not on PATH: install it, as with `apt install ffmpeg`";

/** Runs ffmpeg with its output on a pipe, written frame by frame. */
export function runFfmpeg(args: string[], signal: AbortSignal): Subprocess {
  const program = findProgram("ffmpeg");
  if (!program) throw new Error(NO_FFMPEG);
  const quiet = ["-hide_banner", "-nostdin", "-loglevel", "error"];
  const env = { ...KEEP_HEAP, ...process.env };
  return spawnSubprocess([program, ...quiet, ...args, "-flush_packets", "1", "pipe:1"], signal, { env });
}

/** The release's first number. A build from ffmpeg's own repository has none, and counts as new. */
export async function ffmpegMajor(): Promise<number> {
  const { stdout } = await promisify(execFile)(findProgram("ffmpeg") ?? "ffmpeg", ["-version"]).catch(() => ({
    stdout: "",
  }));
  return Number(/^ffmpeg version n?(\d+)\./.exec(stdout)?.[1] ?? Infinity);
}

/** Asks for a number of bytes, and gets them. The buffer is reused for the next request. */
export type Parser = Generator<number, void, Buffer>;

/** Feeds a stream to a parser. If that throws, the stream is destroyed and `onError` is told. */
export function parseStream(stream: Readable, parser: Parser, onError: (error: Error) => void): void {
  let store = Buffer.alloc(0);
  let wanted = parser.next().value as number;
  let filled = 0;
  stream.on("data", (chunk: Buffer) => {
    try {
      for (let at = 0; at < chunk.length || wanted === 0; ) {
        if (store.length < wanted) store = Buffer.allocUnsafeSlow(wanted);
        const copied = chunk.copy(store, filled, at, Math.min(chunk.length, at + wanted - filled));
        at += copied;
        filled += copied;
        if (filled < wanted) return;
        filled = 0;
        wanted = parser.next(store.subarray(0, wanted)).value as number;
      }
    } catch (error) {
      stream.destroy();
      onError(error as Error);
    }
  });
}
