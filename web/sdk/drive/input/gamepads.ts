import { type GamepadMapping, type GamepadState, toStandard } from "./gamepad-mapping.ts";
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
  rightTrigger: 7,
  up: 12,
  down: 13,
  left: 14,
  right: 15,
} as const;

/** By the gamepad's id. Like the gamepads themselves, they are the whole page's. */
const mappings = new Map<string, GamepadMapping>();

/** Makes a gamepad without the standard mapping work like one that has it. Undefined undoes that. */
export function mapGamepad(id: string, mapping: GamepadMapping | undefined): void {
  if (mapping) mappings.set(id, mapping);
  else mappings.delete(id);
}

/** Those without the standard mapping, as the browser reports them. */
export function unknownGamepads(): GamepadState[] {
  return allGamepads().filter(({ mapping }) => mapping !== "standard");
}

/** Those that can drive, each in the standard mapping. */
export function connectedGamepads(): GamepadState[] {
  return allGamepads().flatMap((gamepad) => {
    if (gamepad.mapping === "standard") return [gamepad];
    const mapping = mappings.get(gamepad.id);
    return mapping ? [toStandard(gamepad, mapping)] : [];
  });
}

/** Some browsers offer no gamepads outside a secure context. */
function allGamepads(): Gamepad[] {
  return (navigator.getGamepads?.() ?? []).filter((gamepad): gamepad is Gamepad =>
    Boolean(gamepad?.connected),
  );
}

/** From -1 to 1. Positive is up or left. */
export function stickAxis(gamepad: GamepadState | undefined, index: number): number {
  return deadZone(-(gamepad?.axes[index] ?? 0), DEAD_ZONE);
}
