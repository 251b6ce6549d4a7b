import type { ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { explain } from "./format.ts";

/** What a panel says in place of its content: what is wrong, and what to do next. */
export function Notice({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="notice">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** Keeps a failure inside the part that failed. */
export function Guard({ what, children }: { what: string; children: ReactNode }) {
  return (
    <ErrorBoundary
      fallbackRender={({ error, resetErrorBoundary }) => (
        <Notice title={`This ${what} failed`}>
          {explain(error)}
          <button type="button" onClick={resetErrorBoundary}>
            Try again
          </button>
        </Notice>
      )}
    >
      {children}
    </ErrorBoundary>
  );
}
