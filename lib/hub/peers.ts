import type { DescMethod, DescService } from "@bufbuild/protobuf";
import { type Client, Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { onAbort } from "../async/lifetime.ts";
import { MAX_MESSAGE_BYTES } from "../rpc/headers.ts";
import { type Caller, internalHeaders } from "./caller.ts";
import type { Directory } from "./directory.ts";
import { serviceName } from "./service.ts";

/** A frozen or cut-off peer fails its calls within the sum of these. */
const PING_INTERVAL_MS = 2000;
const PING_TIMEOUT_MS = 3000;

/** Calls to the hub's services, in this process or another, each sent to the replica that holds the robot. */
export class Peers {
  readonly #directory: Directory;
  readonly #secret: string;
  readonly #signal: AbortSignal;
  readonly #transports = new Map<string, Transport>();

  constructor(directory: Directory, secret: string, signal: AbortSignal) {
    this.#directory = directory;
    this.#secret = secret;
    this.#signal = signal;
  }

  /** The way to the services of this process. */
  setLocal(transport: Transport): void {
    this.#transports.set(this.#directory.address, transport);
  }

  client<T extends DescService>(service: T, caller: Caller): Client<T> {
    return createClient(service, this.transport(caller));
  }

  transport(caller: Caller): Transport {
    const headers = internalHeaders(this.#secret, caller);
    return {
      unary: async (method, signal, timeoutMs, _headers, input) => {
        const transport = await this.#find(method, caller);
        return transport.unary(method, signal, timeoutMs, headers, input).catch(blame(method));
      },
      stream: async (method, signal, timeoutMs, _headers, input) => {
        const transport = await this.#find(method, caller);
        const response = await transport
          .stream(method, signal, timeoutMs, headers, input)
          .catch(blame(method));
        return { ...response, message: blamed(response.message, method) };
      },
    };
  }

  async #find(method: DescMethod, caller: Caller): Promise<Transport> {
    const service = serviceName(method.parent);
    const address = await this.#directory.find(service, caller.robot);
    if (!address) throw new ConnectError(`the hub's ${service} service is not running`, Code.Unavailable);
    const transport = this.#transports.get(address) ?? this.#dial(address);
    this.#transports.set(address, transport);
    return transport;
  }

  #dial(baseUrl: string): Transport {
    const sessionManager = new Http2SessionManager(baseUrl, {
      pingIntervalMs: PING_INTERVAL_MS,
      pingTimeoutMs: PING_TIMEOUT_MS,
    });
    onAbort(this.#signal, () => sessionManager.abort());
    return createConnectTransport({
      baseUrl,
      httpVersion: "2",
      sessionManager,
      acceptCompression: [],
      readMaxBytes: MAX_MESSAGE_BYTES,
    });
  }
}

/** An error that the service itself sent has its headers. Any other means that the service is down. */
function blame(method: DescMethod): (error: unknown) => never {
  return (error) => {
    const failure = ConnectError.from(error);
    if (failure.metadata.has("content-type") || failure.code === Code.DeadlineExceeded) {
      throw new ConnectError(failure.rawMessage, failure.code);
    }
    const message = `the hub's ${serviceName(method.parent)} service does not answer`;
    throw new ConnectError(message, Code.Unavailable, undefined, undefined, failure);
  };
}

async function* blamed<T>(messages: AsyncIterable<T>, method: DescMethod): AsyncIterable<T> {
  try {
    yield* messages;
  } catch (error) {
    blame(method)(error);
  }
}
