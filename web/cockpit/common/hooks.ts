import { createContext, use, useCallback, useEffect, useState, useSyncExternalStore } from "react";
import type { Hub, ReadonlyValue, Robot } from "../../sdk/index.ts";

export const RobotContext = createContext<Robot | undefined>(undefined);

export function useRobot(): Robot {
  return use(RobotContext) as Robot;
}

export const HubContext = createContext<Hub | undefined>(undefined);

export function useHub(): Hub {
  return use(HubContext) as Hub;
}

export function useValue<T>(value: ReadonlyValue<T>): T {
  return useSyncExternalStore(value.subscribe, value.get);
}

/** One part of a fast value, which must be a primitive: the component renders only when that part changes. */
export function usePart<T, Part>(value: ReadonlyValue<T>, pick: (value: T) => Part): Part {
  return useSyncExternalStore(value.subscribe, () => pick(value.get()));
}

/** By interval. Components that tick together are rendered and laid out once. */
const tickers = new Map<number, { timer: ReturnType<typeof setInterval>; listeners: Set<() => void> }>();

function onTick(intervalMs: number, listener: () => void): () => void {
  const listeners = tickers.get(intervalMs)?.listeners ?? new Set();
  if (listeners.size === 0) {
    const tick = (): void => {
      for (const each of listeners) each();
    };
    tickers.set(intervalMs, { listeners, timer: setInterval(tick, intervalMs) });
  }
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) clearInterval(tickers.get(intervalMs)?.timer);
  };
}

/** Renders again at an interval, for figures that change faster than anyone reads. */
export function useTick(intervalMs: number): void {
  const [, setCount] = useState(0);
  useEffect(() => onTick(intervalMs, () => setCount((count) => count + 1)), [intervalMs]);
}

/** Asks again a while after each answer. A failure keeps the last value. */
export function usePolled<T>(ask: () => Promise<T>, intervalMs: number): { value?: T; error?: unknown } {
  const [result, setResult] = useState<{ value?: T; error?: unknown }>({});
  useEffect(() => {
    let ended = false;
    let timer: ReturnType<typeof setTimeout>;
    const poll = async (): Promise<void> => {
      const next = await ask().then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error }),
      );
      if (ended) return;
      setResult((last) => ({ ...last, ...next }));
      timer = setTimeout(poll, intervalMs);
    };
    poll();
    return () => {
      ended = true;
      clearTimeout(timer);
    };
  }, [ask, intervalMs]);
  return result;
}

export function useMediaQuery(query: string): boolean {
  const subscribe = useCallback(
    (listener: () => void) => {
      const list = matchMedia(query);
      list.addEventListener("change", listener);
      return () => list.removeEventListener("change", listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => matchMedia(query).matches);
}

export function usePageVisible(): boolean {
  return useSyncExternalStore(onVisibilityChange, () => !document.hidden);
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}
