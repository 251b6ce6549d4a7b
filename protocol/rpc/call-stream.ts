import type { CallOptions } from "@connectrpc/connect";
import { onAbort, within } from "../../util/async/lifetime.ts";
import { SendQueue } from "../../util/async/send-queue.ts";

/** Messages that may wait for a slow peer. One more ends the call with resource_exhausted. */
const MAX_WAITING = 4096;

/** One end of a streaming call, for code that reacts to events. */
export interface CallStream<Out> {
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
export type StreamHandler<In, Out> = (stream: CallStream<Out>) => (message: In) => void;

/** Serves a two-way call. It ends when the caller half-closes. */
export function serveBidiStream<In, Out>(
  requests: AsyncIterable<In>,
  signal: AbortSignal,
  handler: StreamHandler<In, Out>,
): AsyncIterable<Out> {
  return serveServerStream<Out>(signal, (stream) => {
    const receive = handler(stream);
    const listen = async (): Promise<void> => {
      for await (const message of requests) {
        if (stream.signal.aborted) return;
        receive(message);
      }
    };
    listen().then(() => stream.close(), stream.close);
  });
}

/** Serves a server-streaming call. It starts with the first read, as a generator would, but adds no step to later ones. */
export function serveServerStream<Out>(
  signal: AbortSignal,
  start: (stream: CallStream<Out>) => void,
): AsyncIterable<Out> {
  let stream: QueuedStream<Out> | undefined;
  const first = async (): Promise<IteratorResult<Out>> => {
    signal.throwIfAborted();
    stream = new QueuedStream(signal);
    try {
      start(stream);
    } catch (error) {
      return iterator.throw(error);
    }
    return stream.queue.next();
  };
  const iterator = {
    next: (): Promise<IteratorResult<Out>> => stream?.queue.next() ?? first(),
    async return(): Promise<IteratorResult<Out>> {
      stream?.close();
      return { done: true, value: undefined };
    },
    async throw(error: unknown): Promise<IteratorResult<Out>> {
      stream?.close();
      throw error;
    },
  };
  return { [Symbol.asyncIterator]: () => iterator };
}

/** Makes a two-way call. It resolves when either end closes it cleanly, and rejects with its error otherwise. */
export async function callBidiStream<In, Out>(
  method: (requests: AsyncIterable<Out>, options: CallOptions) => AsyncIterable<In>,
  options: CallOptions & { signal: AbortSignal },
  handler: StreamHandler<In, NoInfer<Out>>,
): Promise<void> {
  options.signal.throwIfAborted();
  const stream = new QueuedStream<Out>(options.signal);
  try {
    const receive = handler(stream);
    for await (const message of method(stream.queue, { ...options, signal: stream.signal })) {
      if (stream.signal.aborted) break;
      receive(message);
    }
    stream.signal.throwIfAborted();
  } catch (error) {
    if (stream.signal.reason !== CLOSED) throw stream.signal.reason ?? error;
  } finally {
    stream.close();
  }
}

/** A stream's abort reason after a clean close. */
const CLOSED = new DOMException("the call has ended", "AbortError");

class QueuedStream<Out> implements CallStream<Out> {
  readonly signal: AbortSignal;
  readonly queue = new SendQueue<Out>(MAX_WAITING);
  readonly #life: AbortController;

  constructor(parent: AbortSignal) {
    this.#life = within(parent);
    const { signal } = this.#life;
    this.signal = signal;
    onAbort(signal, () => this.queue.end(signal.reason === CLOSED ? undefined : signal.reason));
  }

  get waiting(): number {
    return this.queue.size;
  }

  readonly send = (message: Out): void => {
    if (!this.queue.push(message)) this.#life.abort(this.queue.error);
  };

  readonly close = (error?: unknown): void => this.#life.abort(error ?? CLOSED);
}
