import { type SubmitEvent, useCallback, useState } from "react";
import { explain } from "../common/format.ts";
import { usePolled } from "../common/hooks.ts";

const POLL_MS = 3000;

/** A list that follows the hub. `reload` asks again at once. */
export function useList<T>(ask: () => Promise<T>): { value?: T; error?: unknown; reload(): void } {
  const [round, setRound] = useState(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new function restarts the polling.
  const askAgain = useCallback(() => ask(), [ask, round]);
  return { ...usePolled(askAgain, POLL_MS), reload: () => setRound((count) => count + 1) };
}

/** Runs one change at a time, and keeps why the last one failed. */
export function useRequest(): {
  busy: boolean;
  problem: string | undefined;
  run(request: () => Promise<unknown>): Promise<void>;
} {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const run = async (request: () => Promise<unknown>): Promise<void> => {
    setBusy(true);
    setProblem(undefined);
    await request().catch((error: unknown) => setProblem(explain(error)));
    setBusy(false);
  };
  return { busy, problem, run };
}

/** Keeps the browser from sending the form, and gives each field's text. */
export function fieldsOf(event: SubmitEvent<HTMLFormElement>): (name: string) => string {
  event.preventDefault();
  const data = new FormData(event.currentTarget);
  return (name) => String(data.get(name) ?? "").trim();
}
