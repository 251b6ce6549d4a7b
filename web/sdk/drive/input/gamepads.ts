import { deadZone } from "./stick.ts";

export const GAMEPAD_POLL_MS = 16;
/** Worn sticks rest up to a tenth off centre. */
const DEAD_ZONE = 0.15;

/** In the standard mapping. */
export const BUTTONS = {
  a: 0,
  b: 1,
  x: 2,
  y: 3,
  leftBumper: 4,
  rightBumper: 5,
  leftTrigger: 6,
  up: 12,
  down: 13,
  left: 14,
  right: 15,
} as const;

/** Some browsers offer no gamepads outside a secure context. */
export function connectedGamepads(): Gamepad[] {
  return (navigator.getGamepads?.() ?? []).filter(
    (gamepad): gamepad is Gamepad => Boolean(gamepad?.connected) && gamepad?.mapping === "standard",
  );
}

/** From -1 to 1. Positive is up or left. */
export function stickAxis(gamepad: Gamepad | undefined, index: number): number {
  return deadZone(-(gamepad?.axes[index] ?? 0), DEAD_ZONE);
}
