import { every } from "../../../util/async/lifetime.ts";
import type { ReadonlyValue } from "../../../util/async/value.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";

/**
 * Polls an input only while the value passes the test. A busy page gives its timers turns, so each one that runs for
 * nothing makes the timer of the drive commands wait longer.
 */
export function pollWhile<T>(
  value: ReadonlyValue<T>,
  test: (value: T) => boolean,
  intervalMs: number,
  signal: AbortSignal,
  poll: () => void,
): void {
  const needed = derived([value], signal, () => test(value.get()));
  whileTrue(needed, signal, (polling) => every(intervalMs, polling, poll));
}
