import { extname } from "node:path";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { onAbort, within } from "../../util/async/lifetime.ts";
import { spawnSubprocess } from "../../util/child-process.ts";
import { findProgram } from "../../util/install/programs.ts";
import { NO_FFMPEG, type Parser, parseStream } from "../source/ffmpeg.ts";
import { KEEP_HEAP } from "../source/keep-heap.ts";
import { LENGTHS_BYTES, messageHead, type Reply, type Request } from "./messages.ts";

const ENTRY = fileURLToPath(new URL(`./main${extname(import.meta.url)}`, import.meta.url));
/** The first answer waits for the libraries to load, on a small computer too. */
const ANSWER_MS = 10_000;

/** This machine lacks what the process needs, so starting it again does not help. */
export class CodecUnavailable extends Error {}

export type Answer = Pick<Reply, "picture"> & { data: Buffer };

/**
 * One camera's decoders and encoders: the system's libavcodec and x264, in a process of their own so that a crash
 * in them costs a few frames and nothing else.
 */
export class CodecProcess {
  readonly #life: AbortController;
  readonly #input: Writable | undefined;
  readonly #waiting: PromiseWithResolvers<Answer>[] = [];

  constructor(signal: AbortSignal) {
    const life = within(signal);
    this.#life = life;
    onAbort(life.signal, () => {
      for (const { reject } of this.#waiting.splice(0)) reject(life.signal.reason);
    });
    const ffmpeg = findProgram("ffmpeg");
    if (!ffmpeg) {
      life.abort(new CodecUnavailable(NO_FFMPEG));
      return;
    }
    const env = { ...KEEP_HEAP, ...process.env, NODE_OPTIONS: "" };
    const { child, ended } = spawnSubprocess([process.execPath, ENTRY, ffmpeg], life.signal, { env });
    this.#input = child.stdin;
    parseStream(child.stdout, this.#readReplies(), (error) => life.abort(error));
    void ended.then((words) => life.abort(new Error(`the codec process failed: ${words}`)));
  }

  /** Aborts when the process has ended, with the reason. */
  get signal(): AbortSignal {
    return this.#life.signal;
  }

  /** Requests are answered in order. Leave the data alone until this settles. */
  async call(request: Request, data: Uint8Array = new Uint8Array()): Promise<Answer> {
    this.signal.throwIfAborted();
    const answer = Promise.withResolvers<Answer>();
    this.#waiting.push(answer);
    this.#input?.cork();
    this.#input?.write(messageHead(request, data.length));
    this.#input?.write(data);
    this.#input?.uncork();
    const limit = setTimeout(
      () => this.#life.abort(new Error("the codec process does not answer")),
      ANSWER_MS,
    );
    return answer.promise.finally(() => clearTimeout(limit));
  }

  *#readReplies(): Parser {
    for (;;) {
      const lengths = yield LENGTHS_BYTES;
      const [headBytes, dataBytes] = [lengths.readUInt32LE(0), lengths.readUInt32LE(4)];
      const body = yield headBytes + dataBytes;
      const { picture, error, unavailable } = JSON.parse(body.toString("utf8", 0, headBytes)) as Reply;
      if (unavailable) throw new CodecUnavailable(error);
      const answer = this.#waiting.shift();
      if (error) answer?.reject(new Error(error));
      else answer?.resolve({ picture, data: Buffer.from(body.subarray(headBytes)) });
    }
  }
}
