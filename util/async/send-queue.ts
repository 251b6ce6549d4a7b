import { Code, ConnectError } from "@connectrpc/connect";

/**
 * A bounded queue that one reader iterates. When it is full it fails, and what waited is dropped.
 * Every streamed message passes through several, so it is its own iterator, which costs less than a generator.
 */
export class SendQueue<T> implements AsyncIterableIterator<T> {
  readonly #limit: number;
  #items: T[] = [];
  #end: { error: unknown } | undefined;
  #reader: ((next: IteratorResult<T> | Promise<IteratorResult<T>>) => void) | undefined;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** How many items wait for the reader. */
  get size(): number {
    return this.#items.length;
  }

  /** What it ended with, if that was an error. */
  get error(): unknown {
    return this.#end?.error;
  }

  /** Returns false when the item was not taken, because the queue has ended or has just overflowed. */
  push(item: T): boolean {
    if (this.#end) return false;
    if (this.#items.length >= this.#limit) {
      this.#items = [];
      this.end(new ConnectError(`the other end is ${this.#limit} messages behind`, Code.ResourceExhausted));
      return false;
    }
    if (this.#reader) this.#answer({ done: false, value: item });
    else this.#items.push(item);
    return true;
  }

  /** The reader gets what waits, then the error if there is one. */
  end(error?: unknown): void {
    this.#end ??= { error };
    if (this.#reader) this.#answer(this.next());
  }

  next(): Promise<IteratorResult<T>> {
    if (this.#items.length > 0) return Promise.resolve({ done: false, value: this.#items.shift() as T });
    if (!this.#end) return new Promise((resolve) => (this.#reader = resolve));
    return this.#end.error === undefined ? this.return() : this.throw(this.#end.error);
  }

  /** The reader has stopped. Connect requires this and `throw` of a call's input. */
  return(): Promise<IteratorResult<T>> {
    return Promise.resolve({ done: true, value: undefined });
  }

  throw(error: unknown): Promise<IteratorResult<T>> {
    return Promise.reject(error);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  #answer(next: IteratorResult<T> | Promise<IteratorResult<T>>): void {
    this.#reader?.(next);
    this.#reader = undefined;
  }
}
