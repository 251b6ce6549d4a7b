import type { LucideIcon } from "lucide-react";

/** A button that is only an icon. */
export function Tool({ icon: Icon, label, onClick }: { icon: LucideIcon; label: string; onClick(): void }) {
  return (
    <button type="button" className="tool" aria-label={label} title={label} onClick={onClick}>
      <Icon />
    </button>
  );
}
