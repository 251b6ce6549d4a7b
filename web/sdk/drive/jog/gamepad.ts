import type { GamepadState } from "../input/gamepad-mapping.ts";
import { BUTTONS, connectedGamepads, GAMEPAD_POLL_MS, stickAxis } from "../input/gamepads.ts";
import { pollWhile } from "../poll-while.ts";
import type { Slot } from "./controls.ts";
import type { Jog } from "./jog.ts";

/**
 * While the left trigger is held, the left stick moves slots 0 and 1, the right stick 2 and 5, and the D-pad 3 and 4.
 * X closes the gripper, A opens it and Y chooses the next stream. With no base, the left bumper serves as the trigger
 * does. Stop is `attachGamepad`'s. The returned function lets go of the gamepad.
 */
export function attachJogGamepad(jog: Jog): () => void {
  let current: string | undefined;
  /** Whether everything has been centred since the gamepad came or was interrupted. */
  let armed = false;
  let nextHeld = false;
  const input = jog.input(() => {
    armed = false;
  });

  const poll = (): void => {
    const noBase = jog.robot.manifest.get().drive?.noBase;
    const enables = ({ buttons }: GamepadState): boolean => {
      const [trigger, bumper] = [buttons[BUTTONS.leftTrigger]?.pressed, buttons[BUTTONS.leftBumper]?.pressed];
      // On a robot with a base, the bumper gives the sticks to the base.
      return Boolean(noBase ? trigger || bumper : trigger && !bumper);
    };
    const gamepads = connectedGamepads();
    const gamepad = gamepads.find(enables) ?? gamepads[0];
    const identity = gamepad && `${gamepad.index} ${gamepad.id}`;
    if (identity !== current) armed = false;
    current = identity;

    const pressed = (button: number): number => +(gamepad?.buttons[button]?.pressed ?? false);
    if (pressed(BUTTONS.y) && !nextHeld) jog.chooseNext();
    nextHeld = pressed(BUTTONS.y) > 0;
    const deflections = new Map<Slot, number>([
      [0, stickAxis(gamepad, 1)],
      [1, stickAxis(gamepad, 0)],
      [2, stickAxis(gamepad, 3)],
      [3, pressed(BUTTONS.right) - pressed(BUTTONS.left)],
      [4, pressed(BUTTONS.up) - pressed(BUTTONS.down)],
      [5, stickAxis(gamepad, 2)],
      ["gripper", pressed(BUTTONS.a) - pressed(BUTTONS.x)],
    ]);
    const isCentred = [...deflections.values()].every((amount) => amount === 0);
    // Sticks that were pushed for the base must not go on to move an arm.
    if (!noBase && pressed(BUTTONS.leftBumper)) armed = false;
    else armed ||= isCentred;
    input.set(gamepad && armed && enables(gamepad) && !pressed(BUTTONS.b) ? deflections : new Map());
  };
  pollWhile(jog.mode, ({ chosen }) => chosen !== undefined, GAMEPAD_POLL_MS, input.signal, poll);
  return input.close;
}
