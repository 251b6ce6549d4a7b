import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";

/** Where a helper has put a payload. `flag` is the offset of the byte that marks the place as taken. */
export interface SharedPlace {
  flag: number;
  offset: number;
  length: number;
}

const FREE = Uint8Array.of(0);

/**
 * A nameless file in shared memory, through which a helper passes large pictures. Its pipe would cut each into
 * dozens of pieces, and wake both processes for every one. helpers/large_messages.py writes it.
 */
export class SharedFrames {
  readonly descriptor: number;
  #buffer = Buffer.alloc(0);

  private constructor(descriptor: number) {
    this.descriptor = descriptor;
  }

  /** Undefined on a system with no shared memory. */
  static open(): SharedFrames | undefined {
    const path = `/dev/shm/reins-${randomUUID()}`;
    try {
      const descriptor = openSync(path, "wx+", 0o600);
      unlinkSync(path);
      return new SharedFrames(descriptor);
    } catch {
      return undefined;
    }
  }

  /** Frees the place. The bytes are valid until the next call. */
  take({ flag, offset, length }: SharedPlace): Buffer {
    if (this.#buffer.length < length) this.#buffer = Buffer.allocUnsafeSlow(length);
    const read = readSync(this.descriptor, this.#buffer, 0, length, offset);
    writeSync(this.descriptor, FREE, 0, 1, flag);
    return this.#buffer.subarray(0, read);
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
