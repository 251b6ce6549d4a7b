import { holdPointer } from "../input/pointer.ts";
import type { Slot } from "./controls.ts";
import type { Jog } from "./jog.ts";

export interface JogButtonOptions {
  slot: Slot;
  /** From -1 to 1. */
  amount: number;
  onHeld?: (held: boolean) => void;
}

/** Makes an element move one slot for as long as a finger or the mouse holds it. The returned function undoes that. */
export function attachJogButton(jog: Jog, element: HTMLElement, options: JogButtonOptions): () => void {
  const { slot, amount, onHeld } = options;
  const hold = (held: boolean): void => {
    input.set(new Map(held ? [[slot, amount]] : []));
    onHeld?.(held);
  };
  const input = jog.input(() => release());
  const release = holdPointer(element, {
    drive: jog.robot.drive,
    signal: input.signal,
    onHold: () => hold(true),
    onRelease: () => hold(false),
  });
  return input.close;
}
