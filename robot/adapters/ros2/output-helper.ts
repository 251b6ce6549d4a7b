import { every, within } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import type { AdapterContext } from "../adapter.ts";
import { type Helper, RESTART_MS, startHelper } from "./helper.ts";

/** The helper's own stop is the last resort, so those of the bridge and its supervisor come first. */
const GRACE_MS = 50;
/** The helper reports four times a second. One that misses this many turns in a row is frozen. */
const TURN_MS = 250;
const SILENT_TURNS = 4;

export interface OutputHelperOptions<Status> extends AdapterContext {
  script: string;
  /** Its first argument. The second is how long it waits for a command before it stops by itself. */
  argument: string;
  watchdogMs: number;
  python: string | undefined;
  /** What to call it in the log. */
  label: string;
  /** The commands that bring everything to rest. A helper starts with them if the last one may have left something moving. */
  stops(): object[];
  /** Whether the last commands were stops. */
  isAtRest(): boolean;
  onStatus(status: Status): void;
  /** It has died or frozen, and is starting again. */
  onFailure(): void;
}

export interface OutputHelper {
  /** Dropped while a helper starts, since it would be stale by then. */
  send(command: object): void;
  close(): Promise<void>;
}

/** Runs a helper that writes to a robot's controllers, and replaces it if it dies or freezes. `taken` counts the commands that it has read. */
export async function openOutputHelper<Status extends { taken: number }>(
  options: OutputHelperOptions<Status>,
): Promise<OutputHelper> {
  const { script, argument, watchdogMs, python, label, log } = options;
  const life = within(options.signal);
  let helper: Helper;
  /** Undefined while a helper starts. */
  let silentTurns: number | undefined;
  let sent = 0;
  /** No helper is known to have taken the last command, or something was left moving. */
  let unsettled = false;

  const send = (command: object): void => {
    sent++;
    helper.send(command);
  };
  const start = (): Promise<void> => {
    helper = startHelper<Status>({
      script,
      args: [argument, String(watchdogMs + GRACE_MS)],
      python,
      log,
      signal: life.signal,
      onFrame(status) {
        if (silentTurns === undefined && unsettled) options.stops().forEach(send);
        silentTurns = 0;
        if (status.taken === sent && options.isAtRest()) unsettled = false;
        options.onStatus(status);
      },
    });
    return helper.started;
  };
  let restarting = false;
  let delayMs = 0;
  const runHelper = async (): Promise<void> => {
    if (restarting) await start().catch(() => {});
    const reason = await helper.ended;
    if (life.signal.aborted) return;
    // One that had been working is started again at once, since the robot may be moving.
    delayMs = silentTurns === undefined ? RESTART_MS : 0;
    if (silentTurns !== undefined) log.error(`${label} ended (${reason}), and is started again`);
    restarting = true;
    silentTurns = undefined;
    sent = 0;
    options.onFailure();
  };

  await start();
  const supervised = retry({ signal: life.signal, delayMs: () => delayMs }, runHelper);
  every(TURN_MS, life.signal, () => {
    if (silentTurns !== undefined && ++silentTurns > SILENT_TURNS) helper.kill();
  });
  return {
    send(command) {
      unsettled = true;
      if (silentTurns !== undefined) send(command);
    },
    async close() {
      life.abort();
      await supervised;
    },
  };
}
