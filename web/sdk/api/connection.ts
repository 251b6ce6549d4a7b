import type { JsonObject, JsonValue } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { MAX_REQUEST_BYTES, tooLong } from "../../../protocol/jsonrpc/lines.ts";
import { CANCEL, errorOf, type Reply, readReply, requestLine } from "../../../protocol/jsonrpc/messages.ts";
import { onAbort, unlessAborted, within } from "../../../util/async/lifetime.ts";

/** Ids are unique in the page, so a late answer from an earlier connection matches nothing. */
let lastId = 0;

/** The calling end of one JSON-RPC conversation. When `life` aborts, all that is open fails with its reason. */
export class RpcConnection {
  readonly life: AbortController;
  readonly #send: (line: string) => void;
  readonly #open = new Map<unknown, (reply: Reply) => void>();
  /** By the method of the notifications. They carry no id, so a connection has one stream of each kind. */
  readonly #streams = new Map<unknown, (params: JsonValue) => void>();

  constructor(send: (line: string) => void, signal: AbortSignal) {
    this.#send = send;
    this.life = within(signal);
  }

  get busy(): boolean {
    return this.#open.size > 0;
  }

  carries(notification: string): boolean {
    return this.#streams.has(notification);
  }

  receive(line: string): void {
    const reply = readReply(line);
    if (reply.method === undefined) this.#open.get(reply.id)?.(reply);
    else this.#streams.get(reply.method)?.(reply.params ?? {});
  }

  async call(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonValue> {
    const call = within(signal, this.life.signal);
    const { promise, resolve } = Promise.withResolvers<JsonValue>();
    this.#request(method, params, call, resolve);
    return unlessAborted(promise, call.signal).finally(() => call.abort());
  }

  /** Ends only by rejecting: with the signal's reason, or with what broke the stream. */
  async stream(
    method: { name: string; notification: string },
    params: JsonObject,
    listener: (message: JsonValue) => void,
    signal: AbortSignal,
  ): Promise<never> {
    const call = within(signal, this.life.signal);
    const id = this.#request(method.name, params, call, () => {});
    this.#streams.set(method.notification, (message) => {
      try {
        if (!call.signal.aborted) listener(message);
      } catch (error) {
        call.abort(error);
      }
    });
    return unlessAborted(new Promise<never>(() => {}), call.signal).finally(() => {
      const forget = (): void => void this.#streams.delete(method.notification);
      this.call(CANCEL, { id }, this.life.signal).then(forget, forget);
    });
  }

  #request(
    method: string,
    params: JsonObject,
    call: AbortController,
    onResult: (result: JsonValue) => void,
  ): number {
    const id = ++lastId;
    const line = requestLine(id, method, params);
    if (new TextEncoder().encode(line).length > MAX_REQUEST_BYTES) call.abort(tooLong(MAX_REQUEST_BYTES));
    call.signal.throwIfAborted();
    this.#open.set(id, (reply) =>
      reply.error ? call.abort(errorOf(reply)) : onResult(reply.result ?? null),
    );
    onAbort(call.signal, () => this.#open.delete(id));
    this.#send(line);
    return id;
  }
}

export function connectionLost(what: string): ConnectError {
  return new ConnectError(`${what}: a call that was open may have run`, Code.Unavailable);
}
