import "./teleop.css";
import { Gamepad2 } from "lucide-react";
import { use, useEffect, useRef } from "react";
import { attachCreepButton, attachJoystick, permissionsOf } from "../../../sdk/index.ts";
import { type Devices, DevicesContext } from "../../common/devices.ts";
import { Notice } from "../../common/guard.tsx";
import { usePart, useRobot, useValue } from "../../common/hooks.ts";
import { Hint, TopSpeed } from "./controls.tsx";
import { MapGamepad } from "./map-gamepad.tsx";
import { Speeds } from "./speeds.tsx";

export function Teleop() {
  const { manifest, session } = useRobot();
  const offer = useValue(manifest).drive;
  const { gamepad, unknownGamepad, readSpeed } = use(DevicesContext) as Devices;
  if (!offer)
    return <Notice title="This robot cannot be driven">Give it a drive output in its robot file.</Notice>;
  if (offer.noBase) return <Notice title="This robot has no base">Add the panel "Arm" to move it.</Notice>;
  if (!permissionsOf(session).drive) {
    return (
      <div className="teleop watching">
        <div className="readings">
          <Speeds offer={offer} />
        </div>
        <ul className="hints keys">
          <Hint keys="Space">stop</Hint>
        </ul>
      </div>
    );
  }
  return (
    <div className="teleop">
      <Joystick speed={readSpeed} />
      <div className="readings">
        <Speeds offer={offer} />
        <TopSpeed />
        {offer.obstacles && <CreepButton />}
        {session.maxSpeed !== undefined && <p className="aside">Your limit is {session.maxSpeed} m/s.</p>}
      </div>
      <ul className="hints keys">
        <Hint keys="W S">drive</Hint>
        <Hint keys="A D">turn</Hint>
        <Hint keys="Q E">strafe</Hint>
        {offer.boost > 1 && <Hint keys="Shift">boost</Hint>}
        {offer.obstacles && <Hint keys="X">creep</Hint>}
        <Hint keys="Space">stop</Hint>
        <Hint keys="Esc">give up</Hint>
      </ul>
      <MapGamepad />
      {gamepad && gamepad !== unknownGamepad && (
        <ul className="hints" title={gamepad}>
          <li>
            <Gamepad2 /> Gamepad
          </li>
          <Hint keys="LB">hold to drive</Hint>
          {offer.boost > 1 && <Hint keys="RB">boost</Hint>}
          {offer.obstacles && <Hint keys="RT">creep</Hint>}
          <Hint keys="B">stop</Hint>
        </ul>
      )}
    </div>
  );
}

function CreepButton() {
  const robot = useRobot();
  const ref = useRef<HTMLButtonElement>(null);
  useEffect(() => attachCreepButton(robot, ref.current as HTMLElement), [robot]);
  return (
    <button ref={ref} type="button" className="creep" tabIndex={-1}>
      Hold to creep
    </button>
  );
}

function Joystick({ speed }: { speed: () => number }) {
  const robot = useRobot();
  const driving = usePart(robot.drive.control, ({ state }) => state === "driving");
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = ref.current as HTMLElement;
    const onMove = (x: number, y: number): void => {
      element.style.setProperty("--x", String(x));
      element.style.setProperty("--y", String(y));
    };
    onMove(0, 0);
    return attachJoystick(robot, element, { speed, onMove });
  }, [robot, speed]);
  return (
    <div ref={ref} className="joystick" role="img" aria-label="Joystick" data-enabled={driving}>
      <div className="knob" />
      {!driving && <small>Not in control</small>}
    </div>
  );
}
