import { useState } from "react";
import { permissionsOf } from "../../../sdk/index.ts";
import { explain } from "../../common/format.ts";
import { usePart, useRobot } from "../../common/hooks.ts";

/** Why this page cannot call a service or set a parameter just now. The robot checks all of it again. */
export function useObstacle(): string | undefined {
  const { session, manifest, drive } = useRobot();
  const drivable = usePart(manifest, (offered) => offered.drive !== undefined);
  const latched = usePart(drive.state, (state) => state?.latch !== undefined);
  const driving = usePart(drive.control, ({ state }) => state === "driving");
  if (session.maxSpeed !== undefined)
    return "A change could move the robot, so a session with a speed limit makes none.";
  if (!permissionsOf(session).configure)
    return 'To change anything, a session needs the role driver and the scope "configure".';
  if (latched) return "Nothing can be changed while the emergency stop is latched.";
  return drivable && !driving ? "A change could move the robot, so take control first." : undefined;
}

export type Change<T> =
  { state: "sending" } | { state: "done"; result: T } | { state: "failed"; reason: string };

/** The last change's outcome, which stays until the next. One is under way at a time. */
export function useChange<T>(): [Change<T> | undefined, run: (change: () => Promise<T>) => void] {
  const [last, setLast] = useState<Change<T>>();
  const run = async (change: () => Promise<T>): Promise<void> => {
    if (last?.state === "sending") return;
    setLast({ state: "sending" });
    try {
      setLast({ state: "done", result: await change() });
    } catch (error) {
      setLast({ state: "failed", reason: explain(error) });
    }
  };
  return [last, run];
}
