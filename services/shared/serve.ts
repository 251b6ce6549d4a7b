import type { DescMethod } from "@bufbuild/protobuf";
import {
  Code,
  ConnectError,
  type ConnectRouterOptions,
  type ContextValues,
  type Interceptor,
} from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import { PERMITS } from "../../protocol/gen/permits.ts";
import { methodName } from "../../protocol/permit/classify.ts";
import { MAX_MESSAGE_BYTES } from "../../protocol/rpc/headers.ts";
import { onAbort } from "../../util/async/lifetime.ts";
import { CALLER } from "./caller.ts";
import type { ServiceContext } from "./service.ts";

type Port = "public" | "private";
export type Observers = Pick<ServiceContext, "log" | "metrics">;

/** What every Connect server of a hub runs with. Frames are compressed already, so calls are not. */
export function serverOptions(
  context: Observers,
  port: Port,
  ...interceptors: Interceptor[]
): ConnectRouterOptions {
  return {
    acceptCompression: [],
    readMaxBytes: MAX_MESSAGE_BYTES,
    interceptors: [observe(context, port), ...interceptors],
  };
}

/**
 * Counts a call as open, and returns what to call when it ends. That logs an exception, of which the
 * caller is told only "internal error".
 */
export function observeCall(
  { log, metrics }: Observers,
  port: Port,
  desc: DescMethod,
  values: ContextValues,
  signal: AbortSignal,
): (error?: unknown) => void {
  const method = methodName(desc);
  let ended = false;
  const end = (error?: unknown): void => {
    if (ended) return;
    ended = true;
    const code = error === undefined ? "ok" : codeToString(ConnectError.from(error, Code.Internal).code);
    metrics.openCalls.dec({ port, method });
    metrics.calls.inc({ port, method, code });
    const { id, robot } = values.get(CALLER);
    const facts = { id, robot: robot || undefined, method, port, code };
    const expected = error === undefined || error instanceof ConnectError || signal.aborted;
    if (!expected) log.error({ ...facts, err: error }, "call failed");
    else log[PERMITS[method]?.stops ? "info" : "debug"](facts, "call ended");
  };
  metrics.openCalls.inc({ port, method });
  onAbort(signal, () => end(signal.reason));
  return end;
}

function observe(context: Observers, port: Port): Interceptor {
  return (next) => async (request) => {
    const end = observeCall(context, port, request.method, request.contextValues, request.signal);
    const fail = (error: unknown): never => {
      end(error);
      throw error;
    };
    const response = await next(request).catch(fail);
    if (!response.stream) {
      end();
      return response;
    }
    const messages = response.message[Symbol.asyncIterator]();
    const seen = <T>(result: IteratorResult<T>): IteratorResult<T> => {
      if (result.done) end();
      return result;
    };
    const observed: typeof messages = { ...bound(messages), next: () => messages.next().then(seen, fail) };
    return { ...response, message: { [Symbol.asyncIterator]: () => observed } };
  };
}

function bound<T>(iterator: AsyncIterator<T>): Omit<AsyncIterator<T>, "next"> {
  return { return: iterator.return?.bind(iterator), throw: iterator.throw?.bind(iterator) };
}
