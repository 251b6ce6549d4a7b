import { Code, ConnectError } from "@connectrpc/connect";
import { onAbort } from "../async/lifetime.ts";
import type { Line } from "./line.ts";

/** Ends a call whose other end has frozen. Call the returned function on each of its messages. */
export function closeOnSilence(
  line: Pick<Line<never>, "close" | "signal">,
  limitMs: number,
  who: string,
): () => void {
  const timer = setTimeout(
    () => line.close(new ConnectError(`${who} has fallen silent`, Code.Unavailable)),
    limitMs,
  );
  onAbort(line.signal, () => clearTimeout(timer));
  return () => void (line.signal.aborted || timer.refresh());
}
