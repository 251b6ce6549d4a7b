import { createContext, useEffect, useMemo, useRef, useState } from "react";
import { attachGamepad, attachKeyboard, type Robot } from "../../sdk/index.ts";

export interface Devices {
  /** The connected gamepad's name. */
  pad: string | undefined;
  /** The share of the robot's top speed that the controls ask for. */
  speed: number;
  setSpeed(speed: number): void;
  /** Stays the same function, so that a change of speed does not let go of a device. */
  readSpeed(): number;
}

export const DevicesContext = createContext<Devices | undefined>(undefined);

/** The keyboard and the gamepad work whichever panels are shown. */
export function useDevices(robot: Robot): Devices {
  const [pad, onPad] = useState<string>();
  const [speed, setSpeed] = useState(1);
  const current = useRef(speed);
  const [readSpeed] = useState(() => () => current.current);
  useEffect(() => {
    current.current = speed;
  }, [speed]);
  useEffect(() => attachKeyboard(robot, { speed: readSpeed }), [robot, readSpeed]);
  useEffect(() => attachGamepad(robot, { speed: readSpeed, onPad }), [robot, readSpeed]);
  return useMemo(() => ({ pad, speed, setSpeed, readSpeed }), [pad, speed, readSpeed]);
}
