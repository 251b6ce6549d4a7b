import { holdPointer } from "./pointer.ts";
import { CENTRED, type DeviceOptions, type Drivable, deadZone, openStick } from "./stick.ts";

const DEAD_ZONE = 0.12;
/** The knob reaches full deflection this far out, as a share of the element's radius. */
const TRAVEL = 0.7;

export interface JoystickOptions extends DeviceOptions {
  /** Where to draw the knob: right and down from the centre, within the unit circle. */
  onMove?: (x: number, y: number) => void;
}

/** Makes an element a joystick that drives and turns, for a finger or a mouse. The returned function undoes that. */
export function attachJoystick(
  robot: Drivable,
  element: HTMLElement,
  options: JoystickOptions = {},
): () => void {
  const stick = openStick(robot, options, () => release());
  const release = holdPointer(element, {
    drive: robot.drive,
    signal: stick.signal,
    onHold(event, box) {
      const travel = (box.width / 2) * TRAVEL;
      const right = event.clientX - box.left - box.width / 2;
      const down = event.clientY - box.top - box.height / 2;
      const reach = Math.max(travel, Math.hypot(right, down));
      const [x, y] = [right / reach, down / reach];
      stick.set({ ...CENTRED, forward: deadZone(-y, DEAD_ZONE), turn: deadZone(-x, DEAD_ZONE) });
      options.onMove?.(x, y);
    },
    onRelease() {
      stick.set(CENTRED);
      options.onMove?.(0, 0);
    },
  });
  return stick.close;
}
