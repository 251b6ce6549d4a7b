import { isNeutral, type Twist } from "../../../protocol/drive/twist.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import type { Log } from "../../../util/log.ts";

/** The drive output of a base. The daemon opens it in its supervising process. */
export interface Motors {
  /** `cause` is "command" or "local" for what a driver asked, and otherwise says why the robot stops. */
  write(twist: Twist, cause: string): void;
  /** It can lose messages, so zero velocity is sent three times. */
  lossy?: boolean;
  close?(): void | Promise<void>;
}

const STOP_REPEAT_MS = 30;

interface Port<Value> {
  write(value: Value, cause: string): void;
  lossy?: boolean;
  close?(): void | Promise<void>;
}

interface WriterOptions<Value> {
  /** What to call the output in a warning. */
  label: string;
  isStop(value: Value, cause: string): boolean;
  log: Log;
  warn(warning: string): void;
}

/** Writes to an output that may lose a message or throw. A stop that may not have arrived is sent twice more. */
export class OutputWriter<Value> {
  readonly #port: Port<Value>;
  readonly #options: WriterOptions<Value>;
  #writes = 0;
  #failing = false;
  #repeating: Promise<void> | undefined;

  constructor(port: Port<Value>, options: WriterOptions<Value>) {
    this.#port = port;
    this.#options = options;
  }

  write(value: Value, cause: string): void {
    this.#writes++;
    this.#attempt(value, cause);
    if (this.#options.isStop(value, cause) && (this.#port.lossy || this.#failing))
      this.#repeating = this.#repeat(value, cause);
  }

  /** Waits until the last stop has been repeated. */
  async close(): Promise<void> {
    await this.#repeating;
    await this.#port.close?.();
  }

  async #repeat(stop: Value, cause: string): Promise<void> {
    const mine = this.#writes;
    for (let repeats = 0; repeats < 2; repeats++) {
      await new Promise((resolve) => setTimeout(resolve, STOP_REPEAT_MS));
      if (this.#writes !== mine) return;
      this.#attempt(stop, cause);
    }
  }

  #attempt(value: Value, cause: string): void {
    try {
      // A callback may be async although its type does not ask for it, and may change what it is given.
      const copy = (Array.isArray(value) ? [...value] : { ...value }) as Value;
      const result: unknown = this.#port.write(copy, cause);
      if (result instanceof Promise) result.then(this.#succeeded, this.#failed);
      else this.#succeeded();
    } catch (error) {
      this.#failed(error);
    }
  }

  readonly #succeeded = (): void => {
    if (this.#failing) this.#options.warn("");
    this.#failing = false;
  };

  readonly #failed = (error: unknown): void => {
    if (this.#failing) return;
    const { label, log, warn } = this.#options;
    this.#failing = true;
    log.error({ err: error }, `the ${label} fails`);
    warn(`The ${label} fails: ${reasonOf(error)}`);
  };
}

export class MotorWriter extends OutputWriter<Twist> {
  constructor(motors: Motors, log: Log, warn: (warning: string) => void) {
    super(motors, { label: "drive output", isStop: isNeutral, log, warn });
  }
}
