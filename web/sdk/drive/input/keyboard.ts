import { every } from "../../../../util/async/lifetime.ts";
import { type DeviceOptions, type Drivable, openStick } from "./stick.ts";

/** By physical position, so that every keyboard layout drives alike. */
const DIRECTIONS: Record<string, string> = {
  KeyW: "forward",
  ArrowUp: "forward",
  KeyS: "back",
  ArrowDown: "back",
  KeyA: "anticlockwise",
  ArrowLeft: "anticlockwise",
  KeyD: "clockwise",
  ArrowRight: "clockwise",
  KeyQ: "left",
  KeyE: "right",
};

const CREEP = "KeyX";

/** A key asks for this share of the top speed at once, so that a tap is a nudge. */
const FIRST_SHARE = 0.25;
const RAMP_TICK_MS = 30;

export interface KeyboardOptions extends DeviceOptions {
  /** How long a held key takes to reach the top speed. 400 by default, and 0 for no ramp. A release is never ramped. */
  rampMs?: number;
}

const FIELDS = "textarea, select, input:not([type=range], [type=checkbox], [type=radio], [type=button])";

function targetOf(event: Event): Partial<HTMLElement> | undefined {
  return event.composedPath()[0] as Partial<HTMLElement> | undefined;
}

function isInMenu(event: Event): boolean {
  return Boolean(targetOf(event)?.closest?.("[role=menu], [popover], dialog"));
}

export function isTyping(event: Event): boolean {
  const target = targetOf(event);
  return Boolean(target?.isContentEditable || target?.matches?.(FIELDS));
}

/**
 * W and S drive, A and D turn, Q and E strafe, Shift boosts, X creeps, Space stops and Esc gives up control.
 * A text field keeps every key, and a menu keeps Esc. The returned function lets go of the keyboard.
 */
export function attachKeyboard(robot: Drivable, options: KeyboardOptions = {}): () => void {
  const { drive } = robot;
  const held = new Set<string>();
  const { rampMs = 400 } = options;
  /** Each axis's direction, and since when it has had it. */
  const pushes = new Map<string, { sign: number; sinceMs: number }>();
  let boosting = false;
  const update = (boost: boolean): void => {
    boosting = boost;
    const nowMs = performance.now();
    const directions = new Set([...held].map((code) => DIRECTIONS[code]));
    const axis = (plus: string, minus: string): number => {
      const sign = +directions.has(plus) - +directions.has(minus);
      const last = pushes.get(plus);
      const sinceMs = last?.sign === sign ? last.sinceMs : nowMs;
      pushes.set(plus, { sign, sinceMs });
      const progress = nowMs - sinceMs >= rampMs ? 1 : (nowMs - sinceMs) / rampMs;
      return sign * (FIRST_SHARE + (1 - FIRST_SHARE) * progress);
    };
    const turn = axis("anticlockwise", "clockwise");
    stick.creep(held.has(CREEP));
    stick.set({ forward: axis("forward", "back"), left: axis("left", "right"), turn, boost });
  };
  const releaseAll = (): void => {
    held.clear();
    update(false);
  };
  const stick = openStick(robot, options, releaseAll);
  every(RAMP_TICK_MS, stick.signal, () => held.size > 0 && update(boosting));

  const onKeyDown = (event: KeyboardEvent): void => {
    if (isTyping(event)) return releaseAll();
    // A held Esc that has closed a menu must not go on to give up control.
    if (event.code === "Escape") return event.repeat || isInMenu(event) ? releaseAll() : drive.release();
    if (event.code === "Space") {
      // It must not also press the button or choose the tab that has the focus.
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) drive.stop();
      return;
    }
    // A shortcut can take the focus away, and macOS sends no keyup while Command is down.
    if (event.ctrlKey || event.metaKey || event.altKey) return releaseAll();
    if (drive.control.get().state !== "driving") return;
    if (event.code in DIRECTIONS || event.code === CREEP) {
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) held.add(event.code);
    }
    update(event.shiftKey);
  };
  const onKeyUp = (event: KeyboardEvent): void => {
    if (event.code === "Space" && !isTyping(event)) event.preventDefault();
    held.delete(event.code);
    update(event.shiftKey);
  };

  // In the capture phase, so that no element can keep a stop or a release to itself.
  const listening = { signal: stick.signal, capture: true };
  window.addEventListener("keydown", onKeyDown, listening);
  window.addEventListener("keyup", onKeyUp, listening);
  window.addEventListener("contextmenu", releaseAll, listening);
  window.addEventListener("focusin", (event) => isTyping(event) && releaseAll(), listening);
  return stick.close;
}
