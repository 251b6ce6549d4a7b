import { create, type DescMethodStreaming, fromBinary, type Message, toBinary } from "@bufbuild/protobuf";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";
import { errorFromJson } from "@connectrpc/connect/protocol-connect";
import { after, every, onAbort, pause, within } from "../../util/async/lifetime.ts";
import { SendQueue } from "../../util/async/send-queue.ts";
import { methodName } from "../permit/classify.ts";
import { typedError } from "./error-reason.ts";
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
/** A socket does not say when it has drained. A quick link has by the first look, and a slow one is looked at less often. */
const DRAIN_POLL_MS = { least: 1, most: 5 };

/** Connect's streaming calls, each on a WebSocket of its own, for browsers and Node alike. */
export function socketStreams(
  baseUrl: string,
  identity: Record<string, string>,
  open: (url: string, protocol: string) => WebSocket,
): Transport["stream"] {
  return async (method, signal, timeoutMs, headers, input) => {
    const call = signal ? within(signal) : new AbortController();
    if (timeoutMs) {
      after(timeoutMs, call.signal, () =>
        call.abort(new ConnectError("the call timed out", Code.DeadlineExceeded)),
      );
    }
    const head = Object.entries({ ...Object.fromEntries(new Headers(headers)), ...identity });
    const trailer = new Headers();
    const socket = open(`${baseUrl.replace(/^http/, "ws")}/${methodName(method)}`, SOCKET_PROTOCOL);
    const message = carry(socket, method, call, trailer, () => {
      socket.send(controlFrame({ headers: head }));
      return sendMessages(socket, method, input, call.signal);
    });
    return {
      stream: true,
      service: method.parent,
      method,
      header: new Headers(),
      trailer,
      message: message as never,
    };
  };
}

function carry(
  socket: WebSocket,
  method: DescMethodStreaming,
  call: AbortController,
  trailer: Headers,
  send: () => Promise<void>,
): AsyncIterable<Message> {
  const messages = new SendQueue<Message>(MAX_UNREAD_FRAMES);
  const lost = (what: string): void =>
    call.abort(
      typedError(`${new URL(socket.url).host} ${what}`, Code.Unavailable, { reason: "hub_unreachable" }),
    );
  let opened = false;
  // Counted in ticks, so that this process's own pause is not taken for the hub's silence.
  let quietMs = 0;

  function receive(data: string | ArrayBuffer): void {
    if (typeof data !== "string") {
      if (!messages.push(fromBinary(method.output, new Uint8Array(data)))) call.abort();
      return;
    }
    if (data === KEEPALIVE_FRAME) return socket.send(KEEPALIVE_FRAME);
    const { end, error, headers = [] }: ControlFrame = JSON.parse(data);
    if (!end) return;
    for (const [name, value] of headers) trailer.append(name, value);
    messages.end(error && errorFromJson(error, trailer, new ConnectError("the hub failed", Code.Internal)));
    call.abort();
  }

  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    opened = true;
    send().catch((error: unknown) => call.abort(error));
  };
  socket.onmessage = ({ data }) => {
    quietMs = 0;
    try {
      receive(data);
    } catch (error) {
      call.abort(ConnectError.from(error, Code.Internal));
    }
  };
  socket.onclose = () => lost(opened ? "closed the connection" : "cannot be reached");
  every(TICK_MS, call.signal, () => {
    quietMs += TICK_MS;
    if (quietMs > (opened ? SILENCE_MS : OPEN_TIMEOUT_MS)) lost("does not answer");
  });
  onAbort(call.signal, () => {
    messages.end(ConnectError.from(call.signal.reason, Code.Canceled));
    socket.onmessage = null;
    socket.close();
  });
  return messages;
}

async function sendMessages(
  socket: WebSocket,
  { input }: DescMethodStreaming,
  messages: AsyncIterable<unknown>,
  signal: AbortSignal,
): Promise<void> {
  for await (const message of messages) {
    for (
      let waitMs = DRAIN_POLL_MS.least;
      socket.bufferedAmount > HIGH_WATER_BYTES && !signal.aborted;
      waitMs++
    )
      await pause(Math.min(waitMs, DRAIN_POLL_MS.most), signal);
    if (signal.aborted) return;
    socket.send(toBinary(input, create(input, message as Message)));
  }
  if (!signal.aborted) socket.send(controlFrame({ end: true }));
}
