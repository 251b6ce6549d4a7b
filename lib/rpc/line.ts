import type { CallOptions } from "@connectrpc/connect";
import { onAbort, within } from "../async/lifetime.ts";
import { Outbox } from "../async/outbox.ts";

/** Messages that may wait for a slow peer. One more ends the call with resource_exhausted. */
const MAX_WAITING = 4096;

/** One end of a streaming call, for code that reacts to events. */
export interface Line<Out> {
  /** Aborts when the call ends, for any reason. */
  readonly signal: AbortSignal;
  /** How many sent messages the connection has not yet taken. */
  readonly waiting: number;
  /** Does nothing once the call has ended. */
  send(message: Out): void;
  /** Ends the call. A server's messages that still wait go first. */
  close(error?: unknown): void;
}

/** Sets a call up and returns what to do with each message. If either throws, the call ends with that error. */
export type Talk<In, Out> = (line: Line<Out>) => (message: In) => void;

/** Serves a two-way call. It ends when the caller half-closes. */
export function answer<In, Out>(
  requests: AsyncIterable<In>,
  signal: AbortSignal,
  talk: Talk<In, Out>,
): AsyncIterable<Out> {
  return announce<Out>(signal, (line) => {
    const receive = talk(line);
    const listen = async (): Promise<void> => {
      for await (const message of requests) {
        if (line.signal.aborted) return;
        receive(message);
      }
    };
    listen().then(() => line.close(), line.close);
  });
}

/** Serves a server-streaming call. */
export async function* announce<Out>(
  signal: AbortSignal,
  start: (line: Line<Out>) => void,
): AsyncIterable<Out> {
  signal.throwIfAborted();
  const { line, outbox } = openLine<Out>(signal);
  try {
    start(line);
    yield* outbox;
  } finally {
    line.close();
  }
}

/** Makes a two-way call. It resolves when either end closes it cleanly, and rejects with its error otherwise. */
export async function dial<In, Out>(
  method: (requests: AsyncIterable<Out>, options: CallOptions) => AsyncIterable<In>,
  options: CallOptions & { signal: AbortSignal },
  talk: Talk<In, NoInfer<Out>>,
): Promise<void> {
  options.signal.throwIfAborted();
  const { line, outbox } = openLine<Out>(options.signal);
  try {
    const receive = talk(line);
    for await (const message of method(outbox, { ...options, signal: line.signal })) {
      if (line.signal.aborted) break;
      receive(message);
    }
    line.signal.throwIfAborted();
  } catch (error) {
    if (line.signal.reason !== CLOSED) throw line.signal.reason ?? error;
  } finally {
    line.close();
  }
}

/** A line's abort reason after a clean close. */
const CLOSED = new DOMException("the call has ended", "AbortError");

function openLine<Out>(signal: AbortSignal): { line: Line<Out>; outbox: Outbox<Out> } {
  const life = within(signal);
  const outbox = new Outbox<Out>(MAX_WAITING);
  onAbort(life.signal, () => outbox.end(life.signal.reason === CLOSED ? undefined : life.signal.reason));
  const line: Line<Out> = {
    signal: life.signal,
    get waiting() {
      return outbox.size;
    },
    send: (message) => void (outbox.push(message) || life.abort(outbox.error)),
    close: (error) => life.abort(error ?? CLOSED),
  };
  return { line, outbox };
}
