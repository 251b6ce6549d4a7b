import { Code, ConnectError } from "@connectrpc/connect";
import type { UniversalClientRequest, UniversalClientResponse } from "@connectrpc/connect/protocol";
import { every, onAbort, pause, within } from "../async/lifetime.ts";
import { Outbox } from "../async/outbox.ts";
import {
  type ControlFrame,
  controlFrame,
  HIGH_WATER_BYTES,
  KEEPALIVE_FRAME,
  MAX_UNREAD_FRAMES,
  SILENCE_MS,
  SOCKET_PROTOCOL,
} from "./socket-frames.ts";

const TICK_MS = 1000;
const OPEN_TIMEOUT_MS = 4000;
const DRAIN_POLL_MS = 5;

/** Connect's HTTP client over one WebSocket per call, for browsers and Node alike. */
export function socketClient(request: UniversalClientRequest): Promise<UniversalClientResponse> {
  const { promise, resolve, reject } = Promise.withResolvers<UniversalClientResponse>();
  const call = request.signal ? within(request.signal) : new AbortController();
  const body = new Outbox<Uint8Array>(MAX_UNREAD_FRAMES);
  const socket = new WebSocket(request.url.replace(/^http/, "ws"), SOCKET_PROTOCOL);
  const host = new URL(request.url).host;
  const lost = (what: string): void => call.abort(new ConnectError(`${host} ${what}`, Code.Unavailable));
  let opened = false;
  // Counted in ticks, so that this process's own pause is not taken for the hub's silence.
  let quietMs = 0;

  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    opened = true;
    sendRequest(socket, request, call.signal).catch((error: unknown) => call.abort(error));
  };
  socket.onmessage = ({ data }) => {
    quietMs = 0;
    if (typeof data !== "string") {
      if (!body.push(new Uint8Array(data))) call.abort();
      return;
    }
    if (data === KEEPALIVE_FRAME) return socket.send(KEEPALIVE_FRAME);
    const frame: ControlFrame = JSON.parse(data);
    if (frame.status)
      resolve({ status: frame.status, header: new Headers(frame.headers), body, trailer: new Headers() });
    if (frame.end) {
      body.end();
      call.abort();
    }
  };
  socket.onclose = () => lost(opened ? "closed the connection" : "cannot be reached");
  every(TICK_MS, call.signal, () => {
    quietMs += TICK_MS;
    if (quietMs > (opened ? SILENCE_MS : OPEN_TIMEOUT_MS)) lost("does not answer");
  });
  onAbort(call.signal, () => {
    reject(call.signal.reason);
    body.end(call.signal.reason);
    socket.onmessage = null;
    socket.close();
  });
  return promise;
}

async function sendRequest(
  socket: WebSocket,
  request: UniversalClientRequest,
  signal: AbortSignal,
): Promise<void> {
  socket.send(controlFrame({ headers: [...request.header] }));
  for await (const chunk of request.body ?? []) {
    while (socket.bufferedAmount > HIGH_WATER_BYTES && !signal.aborted) await pause(DRAIN_POLL_MS, signal);
    if (signal.aborted) return;
    socket.send(chunk as Uint8Array<ArrayBuffer>);
  }
  if (!signal.aborted) socket.send(controlFrame({ end: true }));
}
