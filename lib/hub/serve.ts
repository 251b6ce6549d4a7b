import { ConnectError, type ConnectRouterOptions, type Interceptor } from "@connectrpc/connect";
import type { Log } from "../log/log.ts";
import { methodName } from "../permit/classify.ts";
import { MAX_MESSAGE_BYTES } from "../rpc/headers.ts";

/** What every Connect server of a hub runs with. Frames are compressed already, so calls are not. */
export function serverOptions(
  log: Log,
  shutdownSignal: AbortSignal,
  ...interceptors: Interceptor[]
): ConnectRouterOptions {
  return {
    acceptCompression: [],
    readMaxBytes: MAX_MESSAGE_BYTES,
    shutdownSignal,
    interceptors: [logFaults(log), ...interceptors],
  };
}

/** Connect tells the caller only "internal error" of an exception, so it is logged here. */
function logFaults(log: Log): Interceptor {
  return (next) => async (request) => {
    const report = (error: unknown): never => {
      const expected = error instanceof ConnectError || request.signal.aborted;
      if (!expected) log.error({ err: error }, `${methodName(request.method)} failed`);
      throw error;
    };
    const response = await next(request).catch(report);
    if (!response.stream) return response;
    const { message } = response;
    async function* reported(): typeof message {
      try {
        yield* message;
      } catch (error) {
        report(error);
      }
    }
    return { ...response, message: reported() };
  };
}
