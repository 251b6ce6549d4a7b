import { ConnectError } from "@connectrpc/connect";

export interface Finding {
  check: string;
  /** A warning is something that Reins works around, or that was not tested. */
  status: "ok" | "warn" | "fail";
  /** What was found and, unless it is ok, what to do. */
  detail: string;
}

/** How long a hop may take to answer before it counts as closed. */
export const ANSWER_MS = 4000;

export const ok = (check: string, detail: string): Finding => ({ check, status: "ok", detail });
export const warn = (check: string, detail: string): Finding => ({ check, status: "warn", detail });
export const fail = (check: string, detail: string): Finding => ({ check, status: "fail", detail });

/** The innermost cause: fetch itself says only that it failed. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof ConnectError) return error.rawMessage;
  const inner = error instanceof AggregateError ? error.errors[0] : error.cause;
  return inner instanceof Error ? causeOf(inner) : error.message;
}
