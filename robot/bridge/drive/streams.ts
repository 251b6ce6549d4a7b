import type { Log } from "../../../util/log.ts";
import { OutputWriter } from "./motors.ts";

/** The output of one stream that has axes. The daemon opens it in its supervising process. */
export interface StreamPort {
  /** `cause` is "command" for what a driver asked. Otherwise it says why the stream stops, and the values are zero or the position to hold. */
  write(values: number[], cause: string): void;
  /** It can lose messages, so a stop is sent three times. */
  lossy?: boolean;
  close?(): void | Promise<void>;
}

export class StreamWriter extends OutputWriter<number[]> {
  constructor(name: string, port: StreamPort, log: Log, warn: (warning: string) => void) {
    const isStop = (_values: number[], cause: string): boolean => cause !== "command";
    super(port, { label: `output of the stream "${name}"`, isStop, log, warn });
  }
}
