import { createContext, useEffect, useMemo, useRef, useState } from "react";
import {
  attachGamepad,
  attachJogGamepad,
  attachJogKeyboard,
  attachKeyboard,
  Jog,
  type Robot,
} from "../../sdk/index.ts";
import { load, save } from "../entry/session.ts";
import { useUnknownGamepad } from "./gamepad-mappings.ts";

export const MIN_SPEED = 0.1;

export interface Devices {
  /** The connected gamepad's name. */
  gamepad: string | undefined;
  /** The name of a connected one that lacks the standard mapping, mapped or not. */
  unknownGamepad: string | undefined;
  /** The share of the robot's top speed that the controls ask for. The browser keeps it for each robot. */
  speed: number;
  setSpeed(speed: number): void;
  /** Stays the same function, so that a change of speed does not let go of a device. */
  readSpeed(): number;
  /** Moves the streams that have axes. */
  jog: Jog | undefined;
}

export const DevicesContext = createContext<Devices | undefined>(undefined);

/** The keyboard and the gamepad work whichever panels are shown. */
export function useDevices(robot: Robot): Devices {
  const [gamepad, onPad] = useState<string>();
  const unknownGamepad = useUnknownGamepad();
  const storageKey = `top speed ${robot.id}`;
  const [speed, setSpeed] = useState(() => {
    const stored = Number(load("localStorage", storageKey));
    return stored >= MIN_SPEED && stored <= 1 ? stored : 1;
  });
  const current = useRef(speed);
  const [readSpeed] = useState(() => () => current.current);
  useEffect(() => {
    current.current = speed;
    save("localStorage", storageKey, String(speed));
  }, [speed, storageKey]);
  useEffect(() => attachKeyboard(robot, { speed: readSpeed }), [robot, readSpeed]);
  useEffect(() => attachGamepad(robot, { speed: readSpeed, onPad }), [robot, readSpeed]);
  const [jog, setJog] = useState<Jog>();
  useEffect(() => {
    const made = new Jog(robot, { speed: readSpeed });
    attachJogKeyboard(made);
    attachJogGamepad(made);
    setJog(made);
    return () => made.close();
  }, [robot, readSpeed]);
  return useMemo(
    () => ({ gamepad, unknownGamepad, speed, setSpeed, readSpeed, jog }),
    [gamepad, unknownGamepad, speed, readSpeed, jog],
  );
}
