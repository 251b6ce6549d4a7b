import type { ReactNode } from "react";

export type Tone = "quiet" | "good" | "accent" | "warn" | "danger";

/** A coloured dot, always with its word. */
export function Badge({ tone = "quiet", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className={`badge ${tone}`}>
      <span>{children}</span>
    </span>
  );
}
