import { useCallback, useEffect, useState } from "react";
import { Code, ConnectError, type Hub, type IncidentList } from "../../sdk/index.ts";

const REFRESH_MS = 2000;

export interface Listing {
  list?: IncidentList;
  error?: ConnectError;
  refresh(): void;
}

/** A robot's incidents, kept fresh. It stops at a refusal, or a robot that declined would be asked again and again. */
export function useIncidentList(hub: Hub, robot: string): Listing {
  const [result, setResult] = useState<Omit<Listing, "refresh">>({});
  const [round, setRound] = useState(0);
  const refresh = useCallback(() => setRound((count) => count + 1), []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each round asks again
  useEffect(() => {
    const life = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ask = async (): Promise<void> => {
      const next = await hub
        .incidents(robot)
        .list({ signal: life.signal })
        .then(
          (list) => ({ list, error: undefined }),
          (error: unknown) => ({ error: ConnectError.from(error) }),
        );
      if (life.signal.aborted) return;
      setResult((last) => ({ ...last, ...next }));
      const code = next.error?.code;
      if (code !== Code.PermissionDenied && code !== Code.Unauthenticated)
        timer = setTimeout(refresh, REFRESH_MS);
    };
    void ask();
    return () => {
      life.abort();
      clearTimeout(timer);
    };
  }, [hub, robot, round, refresh]);
  return { ...result, refresh };
}
