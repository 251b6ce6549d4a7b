import { isTrouble } from "../../../../protocol/drive/assists.ts";
import { every } from "../../../../util/async/lifetime.ts";
import type { GamepadState } from "./gamepad-mapping.ts";
import { BUTTONS, connectedGamepads, GAMEPAD_POLL_MS, stickAxis } from "./gamepads.ts";
import { CENTRED, type DeviceOptions, type Drivable, openStick } from "./stick.ts";

const { b: STOP, leftBumper: ENABLE, rightBumper: BOOST, rightTrigger: CREEP } = BUTTONS;

const RUMBLE_MS = 200;

export interface GamepadOptions extends DeviceOptions {
  /** Called with the gamepad's name when one comes, and with undefined when it goes. */
  onPad?: (name: string | undefined) => void;
}

/**
 * While the left bumper is held, the left stick drives and turns and the right stick strafes. The right
 * bumper boosts, the right trigger creeps and B stops. It rumbles while the robot holds it back. The returned function lets go of the gamepad.
 */
export function attachGamepad(robot: Drivable, options: GamepadOptions = {}): () => void {
  let current: GamepadState | undefined;
  /** Whether the sticks have been centred since the gamepad came or was interrupted. */
  let armed = false;
  let stopHeld = false;
  let driving: GamepadState | undefined;
  const stick = openStick(robot, options, () => {
    armed = false;
  });

  every(GAMEPAD_POLL_MS, stick.signal, () => {
    const gamepads = connectedGamepads();
    // Before any of the page's own callbacks, which may throw.
    const stopPressed = gamepads.some((gamepad) => gamepad?.buttons[STOP]?.pressed);
    if (stopPressed && !stopHeld) robot.drive.stop();
    stopHeld = stopPressed;

    const gamepad = gamepads.find((gamepad) => gamepad?.buttons[ENABLE]?.pressed) ?? gamepads[0];
    if (gamepad?.index !== current?.index || gamepad?.id !== current?.id) {
      armed = false;
      options.onPad?.(gamepad?.id);
    }
    current = gamepad;

    const axis = (index: number): number => stickAxis(gamepad, index);
    const [turn, forward, left] = [axis(0), axis(1), axis(2)];
    armed ||= turn === 0 && forward === 0 && left === 0;
    const enabled = armed && !stopHeld && gamepad?.buttons[ENABLE]?.pressed;
    driving = enabled ? gamepad : undefined;
    stick.creep(driving?.buttons[CREEP]?.pressed ?? false);
    stick.set(enabled ? { forward, left, turn, boost: gamepad.buttons[BOOST]?.pressed ?? false } : CENTRED);
  });
  every(RUMBLE_MS, stick.signal, () => {
    const limit = driving && robot.drive.feedback.get()?.limit;
    if (!limit || !isTrouble(limit.assist)) return;
    const effect = { duration: RUMBLE_MS, weakMagnitude: 0.3, strongMagnitude: 1 - limit.scale };
    // A gamepad that cannot play it drives on without.
    driving?.vibrationActuator?.playEffect("dual-rumble", effect).catch(() => {});
  });
  return stick.close;
}
