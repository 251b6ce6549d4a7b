import "./teleop.css";
import { Gamepad2 } from "lucide-react";
import { use, useEffect, useRef } from "react";
import { attachJoystick, permissionsOf } from "../../../sdk/index.ts";
import { type Devices, DevicesContext, MIN_SPEED } from "../../common/devices.ts";
import { Notice } from "../../common/guard.tsx";
import { usePart, useRobot, useValue } from "../../common/hooks.ts";
import { Speeds } from "./speeds.tsx";

export function Teleop() {
  const { manifest, session } = useRobot();
  const offer = useValue(manifest).drive;
  const { gamepad, speed, setSpeed, readSpeed } = use(DevicesContext) as Devices;
  if (!offer)
    return <Notice title="This robot cannot be driven">Give it a drive output in its robot file.</Notice>;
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
        <label className="limit">
          Top speed
          <input
            type="range"
            min={MIN_SPEED}
            max={1}
            step={0.05}
            value={speed}
            onChange={(event) => setSpeed(event.target.valueAsNumber)}
          />
          <span>{Math.round(speed * 100)}%</span>
        </label>
        {session.maxSpeed !== undefined && <p className="aside">Your limit is {session.maxSpeed} m/s.</p>}
      </div>
      <ul className="hints keys">
        <Hint keys="W S">drive</Hint>
        <Hint keys="A D">turn</Hint>
        <Hint keys="Q E">strafe</Hint>
        {offer.boost > 1 && <Hint keys="Shift">boost</Hint>}
        <Hint keys="Space">stop</Hint>
        <Hint keys="Esc">give up</Hint>
      </ul>
      {gamepad && (
        <ul className="hints" title={gamepad}>
          <li>
            <Gamepad2 /> Gamepad
          </li>
          <Hint keys="LB">hold to drive</Hint>
          {offer.boost > 1 && <Hint keys="RB">boost</Hint>}
          <Hint keys="B">stop</Hint>
        </ul>
      )}
    </div>
  );
}

function Hint({ keys, children }: { keys: string; children: string }) {
  return (
    <li>
      {keys.split(" ").map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
      {children}
    </li>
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
