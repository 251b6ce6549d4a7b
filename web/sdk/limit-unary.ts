import { ConnectError, type Interceptor } from "@connectrpc/connect";
import { unlessAborted } from "../../util/async/lifetime.ts";

/** Lets this many unary calls be open at once. The rest wait in order, within their own deadlines. */
export function limitUnary(most: number): Interceptor {
  const open = new Set<Promise<unknown>>();
  return (next) => async (request) => {
    while (open.size >= most) {
      await unlessAborted(Promise.race(open), request.signal).catch((reason) => {
        throw ConnectError.from(reason);
      });
    }
    const response = next(request);
    const ended: Promise<unknown> = Promise.allSettled([response]).then(() => open.delete(ended));
    open.add(ended);
    return response;
  };
}
