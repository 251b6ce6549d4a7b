import type { Duplex } from "node:stream";
import { type DescMethod, fromBinary, type Message } from "@bufbuild/protobuf";
import {
  Code,
  ConnectError,
  createContextValues,
  createHandlerContext,
  type HandlerContext,
} from "@connectrpc/connect";
import { errorToJson } from "@connectrpc/connect/protocol-connect";
import type { WebSocket } from "ws";
import { z } from "zod";
import { encodeParts } from "../../../protocol/rpc/encode-message.ts";
import {
  controlFrame,
  HIGH_WATER_BYTES,
  KEEPALIVE_FRAME,
  MAX_UNREAD_FRAMES,
} from "../../../protocol/rpc/socket-frames.ts";
import { after, onAbort } from "../../../util/async/lifetime.ts";
import { SendQueue } from "../../../util/async/send-queue.ts";
import { monotonicMs } from "../../../util/clock.ts";
import { observeCall } from "../../shared/serve.ts";
import type { Edge } from "./edge-context.ts";
import { Keepalive } from "./keepalive.ts";
import { METER, type Procedure, SOURCE } from "./procedure.ts";
import {
  MAX_ANONYMOUS_BYTES,
  maxMessageBytes,
  permitAt,
  requestHolder,
  workloadOf,
} from "./request-limits.ts";
import { writeMessage } from "./socket-message.ts";
import type { Upgrade } from "./upgrades.ts";

/** Undefined when no method has this path. */
export type FindHandler = (path: string, headers: Headers, source: string) => Promise<Procedure | undefined>;

type Streaming = (input: Message | AsyncIterable<Message>, call: HandlerContext) => AsyncIterable<Message>;

const HEAD_TIMEOUT_MS = 5000;
/** A refused caller has this long to read why. */
const REFUSED_LINGER_MS = 2000;
const KEEPALIVE_BYTES = Buffer.from(KEEPALIVE_FRAME);
const PROTOCOL_ERROR = 1002;
/** Messages that may wait before the socket is no longer read. Bytes count too. */
const HIGH_WATER_MESSAGES = 1024;

const ClientFrame = z.object({
  headers: z
    .array(z.tuple([z.string(), z.string()]))
    .max(100)
    .optional(),
  end: z.boolean().optional(),
});

export function serveSocketCall(edge: Edge, upgrade: Upgrade, find: FindHandler): void {
  const permit = permitAt(upgrade.url.pathname);
  upgrade.accept({ maxBytes: maxMessageBytes(permit), paced: permit?.role !== "robot" }, (socket) =>
    new SocketCall(edge, socket, upgrade.socket).serve(upgrade, find),
  );
}

/** The one streaming call that a WebSocket carries. */
class SocketCall {
  readonly #edge: Edge;
  readonly #socket: WebSocket;
  readonly #connection: Duplex;
  readonly #life = new AbortController();
  readonly #unread = new SendQueue<Uint8Array>(4 * MAX_UNREAD_FRAMES);
  readonly #meter = { bytes: { in: 0, out: 0 } };
  readonly #keepalive: Keepalive;
  #unreadBytes = 0;
  #authorized = false;

  constructor(edge: Edge, socket: WebSocket, connection: Duplex) {
    this.#connection = connection;
    this.#edge = edge;
    this.#socket = socket;
    this.#keepalive = new Keepalive({
      probe: () => socket.send(KEEPALIVE_FRAME),
      giveUp: () => socket.terminate(),
      now: monotonicMs,
      signal: this.#life.signal,
    });
  }

  serve({ url, source }: Upgrade, find: FindHandler): void {
    const socket = this.#socket;
    const { signal } = this.#life;
    let started = false;
    let bytesRead = 0;
    this.#connection.on("data", (chunk: Buffer) => {
      bytesRead += chunk.length;
      if (!this.#authorized && bytesRead > MAX_ANONYMOUS_BYTES) socket.pause();
    });
    socket.on("message", (data: Buffer, isBinary) => {
      this.#keepalive.heard();
      if (isBinary) return this.#receive(data);
      if (data.equals(KEEPALIVE_BYTES)) return;
      try {
        if (data.length > MAX_ANONYMOUS_BYTES) throw new RangeError("the frame is too long");
        const { headers, end } = ClientFrame.parse(JSON.parse(data.toString()));
        if (end) this.#unread.end();
        if (!headers || started) return;
        started = true;
        void this.#run(url.pathname, new Headers(headers), source, find);
      } catch {
        socket.close(PROTOCOL_ERROR, "a text frame must be a JSON head, end or keepalive");
      }
    });
    socket.on("error", () => socket.terminate());
    socket.on("close", () => this.#life.abort(new ConnectError("the caller has gone", Code.Canceled)));
    onAbort(signal, () => this.#unread.end(signal.reason));
    after(HEAD_TIMEOUT_MS, signal, () => void (started || socket.terminate()));
  }

  #receive(data: Buffer): void {
    if (!this.#unread.push(data)) return;
    this.#meter.bytes.in += data.length;
    this.#unreadBytes += data.length;
    if (this.#unreadBytes > HIGH_WATER_BYTES || this.#unread.size > HIGH_WATER_MESSAGES) this.#socket.pause();
  }

  async #run(path: string, requestHeader: Headers, source: string, find: FindHandler): Promise<void> {
    let call: HandlerContext | undefined;
    let observed: ((error?: unknown) => void) | undefined;
    let failure: ConnectError | undefined;
    const permit = permitAt(path);
    const turn = (): Promise<void> =>
      this.#edge.scheduler.turn(
        requestHolder(source, requestHeader.get("authorization")),
        workloadOf(permit),
      );
    try {
      await turn();
      const found = await find(path, requestHeader, source);
      if (!found || found.method.methodKind === "unary") {
        throw new ConnectError(`${path.slice(1, 200)} is no streaming method`, Code.Unimplemented);
      }
      const { method, service, implementation } = found;
      const contextValues = createContextValues().set(SOURCE, source).set(METER, this.#meter);
      const request = {
        protocolName: "connect",
        requestMethod: "POST",
        url: path,
        requestHeader,
        contextValues,
      };
      call = createHandlerContext({ ...request, method, service, requestSignal: this.#life.signal });
      observed = observeCall(this.#edge.context, "public", method, contextValues, call.signal);
      await found.authorize(call);
      await turn();
      this.#authorized = true;
      this.#socket.resume();
      await this.#exchange(method, implementation as Streaming, call);
      observed();
    } catch (error) {
      observed?.(error);
      failure = error instanceof ConnectError ? error : new ConnectError("internal error", Code.Internal);
    }
    const headers = [...(call?.responseHeader ?? []), ...(failure?.metadata ?? [])];
    this.#socket.send(
      controlFrame({ end: true, headers, error: failure && errorToJson(failure, undefined) }),
    );
    this.#life.abort(failure);
    if (this.#authorized) this.#socket.resume();
    else setTimeout(() => this.#socket.terminate(), REFUSED_LINGER_MS).unref();
    this.#socket.close();
  }

  async #exchange(method: DescMethod, implementation: Streaming, call: HandlerContext): Promise<void> {
    const inputs = this.#inputs(method);
    const input = method.methodKind === "server_streaming" ? (await inputs.next()).value : inputs;
    if (!input) throw new ConnectError("the call has no request message", Code.InvalidArgument);
    for await (const output of implementation(input, call)) {
      const parts = encodeParts(method.output, output);
      if (this.#socket.bufferedAmount < HIGH_WATER_BYTES) this.#send(parts);
      else await new Promise<void>((resolve) => this.#send(parts, resolve));
    }
  }

  #send(parts: Uint8Array[], onWritten?: () => void): void {
    if (this.#socket.readyState !== this.#socket.OPEN) return onWritten?.();
    this.#meter.bytes.out += writeMessage(this.#connection, parts, onWritten);
    this.#keepalive.sent();
  }

  async *#inputs({ input }: DescMethod): AsyncGenerator<Message, undefined> {
    for await (const bytes of this.#unread) {
      this.#unreadBytes -= bytes.length;
      if (this.#socket.isPaused && this.#unread.size === 0) this.#socket.resume();
      let message: Message;
      try {
        message = fromBinary(input, bytes);
      } catch (error) {
        throw new ConnectError(
          `a message is no ${input.typeName}: ${(error as Error).message}`,
          Code.InvalidArgument,
        );
      }
      yield message;
    }
  }
}
