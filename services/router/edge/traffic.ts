import { type ConnectRouter, createContextKey } from "@connectrpc/connect";
import type { UniversalHandler, UniversalHandlerFn } from "@connectrpc/connect/protocol";
import type { Bytes } from "../../../lib/hub/metrics.ts";

/** Where a call's bytes are counted. The door points it at a robot's counts once it has let the call in. */
export const METER = createContextKey<{ bytes: Bytes } | undefined>(undefined);

/** Counts the body bytes of every call that the router has a handler for so far. */
export function meterHandlers({ handlers }: ConnectRouter): void {
  for (const [index, handler] of handlers.entries())
    handlers[index] = Object.assign(metered(handler), handler);
}

function metered(handler: UniversalHandler): UniversalHandlerFn {
  return async (request) => {
    const meter = { bytes: { in: 0, out: 0 } };
    async function* counted(
      body: AsyncIterable<Uint8Array>,
      direction: keyof Bytes,
    ): AsyncIterable<Uint8Array> {
      for await (const chunk of body) {
        meter.bytes[direction] += chunk.length;
        yield chunk;
      }
    }
    request.contextValues?.set(METER, meter);
    const { body } = request;
    const isStream = typeof body === "object" && body !== null && Symbol.asyncIterator in body;
    const response = await handler(isStream ? { ...request, body: counted(body, "in") } : request);
    return { ...response, body: response.body && counted(response.body, "out") };
  };
}
