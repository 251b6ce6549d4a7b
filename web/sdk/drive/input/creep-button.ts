import { holdPointer } from "./pointer.ts";
import { type Drivable, openStick } from "./stick.ts";

/** Makes the robot creep for as long as a finger or the mouse holds an element. The returned function undoes that. */
export function attachCreepButton(robot: Drivable, element: HTMLElement): () => void {
  const stick = openStick(robot, {}, () => release());
  const release = holdPointer(element, {
    drive: robot.drive,
    signal: stick.signal,
    onHold: () => stick.creep(true),
    onRelease: () => stick.creep(false),
  });
  return stick.close;
}
