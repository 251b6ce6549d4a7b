import { open } from "node:fs/promises";
import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import type {
  ReadIncidentRequest,
  ReadIncidentResponseSchema,
} from "../../../protocol/gen/reins/v1/incident_pb.ts";
import { partCipher } from "../../../protocol/incidents/cipher.ts";
import { MAX_PART_BYTES, READ_WINDOW_BYTES } from "../../../protocol/incidents/limits.ts";
import { pause } from "../../../util/async/lifetime.ts";
import { until, Value } from "../../../util/async/value.ts";
import type { BridgeContext } from "../context.ts";
import { DownloadPace, type Traffic } from "./pace.ts";

const MAX_DOWNLOADS = 8;
/** A reader that takes nothing for this long loses its place, and can resume. */
const MAX_STALL_MS = 60_000;
const POLL_MS = 4;

type Send = (part: MessageInitShape<typeof ReadIncidentResponseSchema>) => void;

/** The downloads through one hub. They take turns, and share one pace. */
export class Downloads {
  readonly #context: BridgeContext;
  readonly #traffic: () => Traffic;
  readonly #open = new Map<number, { life: AbortController; credit: Value<number> }>();
  #pace = new DownloadPace();
  #unacknowledged = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(context: BridgeContext, traffic: () => Traffic) {
    this.#context = context;
    this.#traffic = traffic;
  }

  /** Resolves once the range has been sent. The file stays readable if its incident is dropped meanwhile. */
  async run(
    call: number,
    path: string,
    request: ReadIncidentRequest,
    life: AbortController,
    send: Send,
  ): Promise<void> {
    if (this.#open.size >= MAX_DOWNLOADS)
      throw new ConnectError(`the robot sends ${MAX_DOWNLOADS} incidents already`, Code.ResourceExhausted);
    // What the link carried some time ago says nothing of now.
    if (this.#open.size === 0 && this.#unacknowledged === 0) this.#pace = new DownloadPace();
    const credit = new Value(READ_WINDOW_BYTES);
    this.#open.set(call, { life, credit });
    try {
      await this.#send(path, request, credit, life, send);
    } finally {
      this.#open.delete(call);
    }
  }

  received(): void {
    this.#unacknowledged--;
    this.#pace.received(this.#traffic(), this.#context.now());
  }

  credit(call: number, bytes: number): void {
    const credit = this.#open.get(call)?.credit;
    credit?.set(credit.get() + bytes);
  }

  cancel(call: number): void {
    this.#open.get(call)?.life.abort();
  }

  async #send(
    path: string,
    { id, offset: first, length }: ReadIncidentRequest,
    credit: Value<number>,
    life: AbortController,
    send: Send,
  ): Promise<void> {
    const { signal } = life;
    const { mediaKey, manifest } = this.#context;
    const cipher = mediaKey === undefined ? undefined : await partCipher(mediaKey);
    await using file = await open(path);
    const { size } = await file.stat();
    if (first > size)
      throw new ConnectError(`offset ${first} is past the incident's ${size} bytes`, Code.OutOfRange);
    const end = length > 0 ? Math.min(Number(first + length), size) : size;

    const sendPart = async (offset: number): Promise<number> => {
      const wanted = Math.min(await this.#allowance(signal), end - offset);
      try {
        const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(wanted), 0, wanted, offset);
        if (bytesRead < wanted) throw new ConnectError("the incident's file has shrunk", Code.DataLoss);
        const data = (await cipher?.encrypt(buffer, { id, offset, size })) ?? buffer;
        const { encryption } = manifest.get();
        credit.set(credit.get() - data.length);
        send({ data, size: BigInt(size), encryption, givingWay: this.#traffic() === "driven" });
      } catch (error) {
        this.#pace.putBack();
        throw error;
      }
      this.#unacknowledged++;
      return wanted;
    };

    for (let offset = Number(first); offset < end; ) {
      const stalled = setTimeout(
        () => life.abort(new ConnectError("the reader took nothing for a minute", Code.Aborted)),
        MAX_STALL_MS,
      );
      await until(credit, (bytes) => bytes >= 2 * MAX_PART_BYTES, signal).finally(() =>
        clearTimeout(stalled),
      );
      const sent = this.#turn.then(() => sendPart(offset));
      this.#turn = sent.catch(() => {});
      offset += await sent;
    }
  }

  async #allowance(signal: AbortSignal): Promise<number> {
    for (;;) {
      signal.throwIfAborted();
      const bytes = this.#pace.take(this.#traffic(), this.#context.now());
      if (bytes > 0) return bytes;
      await pause(POLL_MS, signal);
    }
  }
}
