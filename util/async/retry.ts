import { onAbort, pause, within } from "./lifetime.ts";
import type { ReadonlyValue } from "./value.ts";

export interface RetryOptions {
  signal: AbortSignal;
  /** The wait between two attempts. A function is asked each time, after `onEnd` and with the same error. */
  delayMs: number | ((error: unknown) => number);
  /** Gets what each attempt failed with, or undefined if it resolved. Throw from it to give up. */
  onEnd?(error: unknown): void;
  /** A change of this value cuts a wait short. */
  wakeOn?: ReadonlyValue<unknown>;
}

/** Runs the attempt again whenever it ends. It resolves once the signal has aborted, without a last `onEnd`. */
export async function retry(
  { signal, delayMs, onEnd, wakeOn }: RetryOptions,
  attempt: () => Promise<unknown>,
): Promise<void> {
  while (!signal.aborted) {
    let failure: unknown;
    try {
      await attempt();
    } catch (error) {
      failure = error;
    }
    if (signal.aborted) return;
    onEnd?.(failure);
    const wait = within(signal);
    if (wakeOn)
      onAbort(
        wait.signal,
        wakeOn.subscribe(() => wait.abort()),
      );
    await pause(typeof delayMs === "number" ? delayMs : delayMs(failure), wait.signal);
    wait.abort();
  }
}
