import type { DescMethod, DescService } from "@bufbuild/protobuf";
import { type Client, Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { MAX_MESSAGE_BYTES } from "../../protocol/rpc/headers.ts";
import { onAbort, unlessAborted } from "../../util/async/lifetime.ts";
import { type Caller, internalHeaders } from "./caller.ts";
import type { Directory } from "./directory.ts";
import { serviceName } from "./service-names.ts";

/** A frozen or cut-off peer fails its calls within the sum of these. */
const PING_INTERVAL_MS = 2000;
const PING_TIMEOUT_MS = 3000;
/** How long one replica may take to accept a connection before the next is tried. */
const CONNECT_TIMEOUT_MS = 1000;

interface Peer {
  transport: Transport;
  connection: Http2SessionManager;
}

/** Calls to the hub's services, in this process or another, each sent to the replica that holds the robot. */
export class Peers {
  readonly #directory: Directory;
  readonly #secret: string;
  readonly #peers = new Map<string, Peer>();
  #local: ((caller: Caller) => Transport) | undefined;

  constructor(directory: Directory, secret: string, signal: AbortSignal) {
    this.#directory = directory;
    this.#secret = secret;
    onAbort(signal, () => {
      for (const { connection } of this.#peers.values()) connection.abort();
    });
  }

  /** The transport to the services of this process. */
  setLocal(transport: (caller: Caller) => Transport): void {
    this.#local = transport;
  }

  /** With an address from the directory, the calls go to that replica alone. */
  client<T extends DescService>(service: T, caller: Caller, address?: string): Client<T> {
    return createClient(service, this.transport(caller, address));
  }

  transport(caller: Caller, address?: string): Transport {
    return {
      unary: async (method, signal, timeoutMs, _headers, input) => {
        const { transport, headers } = await this.#find(method, caller, address);
        return transport.unary(method, signal, timeoutMs, headers, input).catch(toCallerError(method));
      },
      stream: async (method, signal, timeoutMs, _headers, input) => {
        const { transport, headers } = await this.#find(method, caller, address);
        const response = await transport
          .stream(method, signal, timeoutMs, headers, input)
          .catch(toCallerError(method));
        return { ...response, message: withCallerErrors(response.message, method) };
      },
    };
  }

  /** A dead replica stays in the directory for some seconds. It is passed over before anything is sent to it. */
  async #find(
    method: DescMethod,
    caller: Caller,
    only?: string,
  ): Promise<{ transport: Transport; headers?: Headers }> {
    const candidates = only
      ? [only]
      : await this.#directory.candidates(serviceName(method.parent), caller.robot);
    for (const address of candidates) {
      if (this.#local && address === this.#directory.address) return { transport: this.#local(caller) };
      const { transport, connection } = this.#peers.get(address) ?? this.#dial(address);
      const found = { transport, headers: internalHeaders(this.#secret, caller) };
      if (connection.state() === "open") return found;
      const connecting = connection.connect();
      const timeout = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
      const state = await unlessAborted(connecting, timeout).catch(() => "slow");
      if (state === "error") this.#peers.delete(address);
      else if (state !== "slow" || address === candidates.at(-1)) return found;
    }
    throw serviceDown(method);
  }

  #dial(baseUrl: string): Peer {
    const connection = new Http2SessionManager(baseUrl, {
      pingIntervalMs: PING_INTERVAL_MS,
      pingTimeoutMs: PING_TIMEOUT_MS,
    });
    const transport = createConnectTransport({
      baseUrl,
      httpVersion: "2",
      sessionManager: connection,
      acceptCompression: [],
      readMaxBytes: MAX_MESSAGE_BYTES,
    });
    const peer = { transport, connection };
    this.#peers.set(baseUrl, peer);
    return peer;
  }
}

function serviceDown(method: DescMethod, cause?: unknown): ConnectError {
  const message = `the hub's ${serviceName(method.parent)} service does not answer`;
  return new ConnectError(message, Code.Unavailable, undefined, undefined, cause);
}

/** An error that the service itself sent has its response's headers, of which only ours go on. Any other means that it is down. */
function toCallerError(method: DescMethod): (error: unknown) => never {
  return (error) => {
    const failure = ConnectError.from(error);
    if (!failure.metadata.has("content-type") && failure.code !== Code.DeadlineExceeded)
      throw serviceDown(method, failure);
    const ours = [...failure.metadata].filter(([name]) => name.startsWith("reins-"));
    const passed = new ConnectError(failure.rawMessage, failure.code, ours);
    passed.details = failure.details;
    throw passed;
  };
}

async function* withCallerErrors<T>(messages: AsyncIterable<T>, method: DescMethod): AsyncIterable<T> {
  try {
    yield* messages;
  } catch (error) {
    toCallerError(method)(error);
  }
}
