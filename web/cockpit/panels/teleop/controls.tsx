import { use } from "react";
import { type Devices, DevicesContext, MIN_SPEED } from "../../common/devices.ts";

export function TopSpeed() {
  const { speed, setSpeed } = use(DevicesContext) as Devices;
  return (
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
  );
}

export function Hint({ keys, children }: { keys: string; children: string }) {
  return (
    <li>
      {keys.split(" ").map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
      {children}
    </li>
  );
}
