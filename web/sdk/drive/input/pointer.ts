import { Value } from "../../../../util/async/value.ts";
import { pollWhile } from "../poll-while.ts";
import type { Drive } from "../types.ts";

/** A held control is let go when its element shifts by this share of its width. A line of text above a joystick is less. */
const MAX_SHIFT = 0.2;
const SHIFT_POLL_MS = 30;

type Box = Pick<DOMRect, "left" | "top" | "width" | "height">;

export interface PointerOptions {
  drive: Drive;
  signal: AbortSignal;
  /** On the press and on each move. `box` is where the element was at the press. */
  onHold(event: PointerEvent, box: Box): void;
  onRelease(): void;
}

/** Follows one finger or mouse button on a control, while this page drives. The returned function lets go of it. */
export function holdPointer(element: HTMLElement, options: PointerOptions): () => void {
  const { drive, signal, onHold, onRelease } = options;
  const pointerId = new Value<number | undefined>(undefined);
  let box: Box = { left: 0, top: 0, width: 0, height: 0 };
  const release = (): void => {
    pointerId.set(undefined);
    onRelease();
  };

  // Once the element has moved, shrunk or gone, the finger no longer rests where the person put it.
  const hasMoved = (): boolean => {
    const now = element.getBoundingClientRect();
    const edges = ["left", "top", "width", "height"] as const;
    return now.width === 0 || edges.some((edge) => Math.abs(now[edge] - box[edge]) > box.width * MAX_SHIFT);
  };
  const onMove = (event: PointerEvent): void => {
    if (event.pointerId !== pointerId.get()) return;
    // The main button can go up with no pointerup, while another is still down.
    if (!(event.buttons & 1) || hasMoved()) return release();
    onHold(event, box);
  };
  const onDown = (event: PointerEvent): void => {
    if (pointerId.get() !== undefined || drive.control.get().state !== "driving") return;
    pointerId.set(event.pointerId);
    box = element.getBoundingClientRect();
    element.setPointerCapture(event.pointerId);
    onMove(event);
  };
  const onEnd = (event: PointerEvent): void => {
    if (event.pointerId === pointerId.get()) release();
  };

  element.style.touchAction = "none";
  element.addEventListener("pointerdown", onDown, { signal });
  element.addEventListener("pointermove", onMove, { signal });
  element.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
  // On the window, which still hears of the end when the element has left the page.
  for (const type of ["pointerup", "pointercancel", "lostpointercapture"] as const) {
    window.addEventListener(type, onEnd, { signal, capture: true });
  }
  globalThis.screen?.orientation?.addEventListener("change", release, { signal });
  // A resting finger makes no event.
  pollWhile(
    pointerId,
    (id) => id !== undefined,
    SHIFT_POLL_MS,
    signal,
    () => hasMoved() && release(),
  );
  return release;
}
