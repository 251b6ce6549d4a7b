import { Code, ConnectError, createContextValues } from "@connectrpc/connect";
import type { UniversalHandler } from "@connectrpc/connect/protocol";
import type { WebSocket } from "ws";
import { z } from "zod";
import { after, every, onAbort } from "../../../lib/async/lifetime.ts";
import { Outbox } from "../../../lib/async/outbox.ts";
import {
  controlFrame,
  HIGH_WATER_BYTES,
  KEEPALIVE_FRAME,
  KEEPALIVE_MS,
  MAX_UNREAD_FRAMES,
  SILENCE_MS,
} from "../../../lib/rpc/socket-frames.ts";
import { SOURCE } from "./forward.ts";

/** Undefined when no method has this path. */
export type FindHandler = (
  path: string,
  headers: Headers,
  source: string,
) => Promise<UniversalHandler | undefined>;

const HEAD_TIMEOUT_MS = 5000;
const PROTOCOL_ERROR = 1002;

const ClientFrame = z.object({
  headers: z
    .array(z.tuple([z.string(), z.string()]))
    .max(100)
    .optional(),
  end: z.boolean().optional(),
});

/** Serves the one Connect call that a WebSocket carries. */
export function serveSocketCall(socket: WebSocket, path: string, source: string, find: FindHandler): void {
  const call = new AbortController();
  const chunks = new Outbox<Uint8Array>(MAX_UNREAD_FRAMES);
  let unreadBytes = 0;
  let quietMs = 0;
  let started = false;

  async function* body(): AsyncIterable<Uint8Array> {
    for await (const chunk of chunks) {
      unreadBytes -= chunk.length;
      if (socket.isPaused && chunks.size === 0) socket.resume();
      yield chunk;
    }
  }

  async function respond(header: Headers): Promise<void> {
    const handler = await find(path, header, source);
    const contextValues = createContextValues().set(SOURCE, source);
    const request = { httpVersion: "2.0", method: "POST", url: `http://hub${path}`, header, body: body() };
    const response = (await handler?.({ ...request, signal: call.signal, contextValues })) ?? { status: 404 };
    socket.send(controlFrame({ status: response.status, headers: [...(response.header ?? [])] }));
    for await (const chunk of response.body ?? []) {
      if (socket.bufferedAmount < HIGH_WATER_BYTES) socket.send(chunk);
      else await new Promise((resolve) => socket.send(chunk, resolve));
    }
    socket.send(controlFrame({ end: true }));
    socket.resume();
    socket.close();
  }

  function onControl(text: string): void {
    const frame = ClientFrame.parse(JSON.parse(text));
    if (frame.end) chunks.end();
    if (!frame.headers || started) return;
    started = true;
    respond(new Headers(frame.headers)).catch(() => socket.terminate());
  }

  socket.on("message", (data: Buffer, isBinary) => {
    quietMs = 0;
    if (isBinary) {
      unreadBytes += data.length;
      chunks.push(data);
      if (unreadBytes > HIGH_WATER_BYTES) socket.pause();
      return;
    }
    try {
      onControl(data.toString());
    } catch {
      socket.close(PROTOCOL_ERROR, "a text frame must be a JSON head, end or keepalive");
    }
  });
  socket.on("error", () => socket.terminate());
  socket.on("close", () => call.abort(new ConnectError("the caller has gone", Code.Canceled)));
  onAbort(call.signal, () => chunks.end(call.signal.reason));
  after(HEAD_TIMEOUT_MS, call.signal, () => void (started || socket.terminate()));
  every(KEEPALIVE_MS, call.signal, () => {
    quietMs += KEEPALIVE_MS;
    if (quietMs > SILENCE_MS + KEEPALIVE_MS) socket.terminate();
    else socket.send(KEEPALIVE_FRAME);
  });
}
