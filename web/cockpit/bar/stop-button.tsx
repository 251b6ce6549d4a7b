import { OctagonX, Square } from "lucide-react";
import type { ReactNode } from "react";

interface StopButtonProps {
  emergency?: boolean;
  onStop(): void;
  children: ReactNode;
}

/** It acts as the finger lands: a second finger, beside one on the joystick, never makes a click. */
export function StopButton({ emergency, onStop, children }: StopButtonProps) {
  return (
    <button
      type="button"
      className={emergency ? "emergency" : "stop"}
      onPointerDown={(event) => event.button === 0 && onStop()}
      onClick={(event) => event.detail === 0 && onStop()}
    >
      {emergency ? <OctagonX /> : <Square />}
      <span>{children}</span>
    </button>
  );
}
