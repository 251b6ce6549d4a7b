import type { Interceptor, Transport } from "@connectrpc/connect";
import { createTransport } from "@connectrpc/connect/protocol-connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { MAX_MESSAGE_BYTES, ROBOT_HEADER } from "./headers.ts";
import { socketClient } from "./socket-client.ts";

export interface HubAddress {
  /** The hub's http or https address, with its sub-path if it has one. */
  url: string;
  /** A session's token, or a key. */
  token?: string;
  robot?: string;
}

/** A hub's public port: unary calls by fetch, and each streaming call on a WebSocket of its own. */
export function hubTransport({ url, token, robot }: HubAddress): Transport {
  const identify: Interceptor = (next) => (request) => {
    if (token) request.header.set("authorization", `Bearer ${token}`);
    if (robot) request.header.set(ROBOT_HEADER, robot);
    return next(request);
  };
  const shared = { baseUrl: url, useBinaryFormat: true, interceptors: [identify] };
  const { unary } = createConnectTransport(shared);
  const { stream } = createTransport({
    ...shared,
    httpClient: socketClient,
    acceptCompression: [],
    sendCompression: null,
    compressMinBytes: MAX_MESSAGE_BYTES,
    readMaxBytes: MAX_MESSAGE_BYTES,
    writeMaxBytes: MAX_MESSAGE_BYTES,
  });
  return { unary, stream };
}
