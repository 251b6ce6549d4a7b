import type { Interceptor, Transport } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ROBOT_HEADER } from "./headers.ts";
import { socketStreams } from "./socket-transport.ts";

/** How connections are made. */
export interface Dialer {
  unary(options: { baseUrl: string; useBinaryFormat: boolean; interceptors: Interceptor[] }): Transport;
  socket(url: string, protocol: string): WebSocket;
}

const PLATFORM: Dialer = {
  unary: createConnectTransport,
  socket: (url, protocol) => new WebSocket(url, protocol),
};

export interface HubAddress {
  /** The hub's http or https address, with its sub-path if it has one. */
  url: string;
  /** A session's token, or a key. */
  token?: string;
  robot?: string;
  /** The platform's fetch and WebSocket by default. */
  dialer?: Dialer;
  /** For unary calls. */
  interceptors?: Interceptor[];
}

/** A hub's public port: unary calls by fetch, and each streaming call on a WebSocket of its own. */
export function hubTransport(address: HubAddress): Transport {
  const { url, token, robot, dialer = PLATFORM, interceptors = [] } = address;
  const baseUrl = url.replace(/\/$/, "");
  const identity = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(robot && { [ROBOT_HEADER]: robot }),
  };
  const identify: Interceptor = (next) => (request) => {
    for (const [name, value] of Object.entries(identity)) request.header.set(name, value);
    return next(request);
  };
  const { unary } = dialer.unary({
    baseUrl,
    useBinaryFormat: true,
    interceptors: [identify, ...interceptors],
  });
  return { unary, stream: socketStreams(baseUrl, identity, dialer.socket) };
}
