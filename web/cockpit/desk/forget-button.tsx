import { useEffect, useRef, useState } from "react";
import type { FleetRobot, Hub } from "../../sdk/index.ts";
import { explain } from "../common/format.ts";

/** Takes an offline robot off the list, after a question. */
export function ForgetButton({ hub, robot }: { hub: Hub; robot: FleetRobot }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setAsking(true)}>
        Forget
      </button>
      {asking && <Question hub={hub} robot={robot} onClose={() => setAsking(false)} />}
    </>
  );
}

/** A popover moves no row, and unlike a modal dialog leaves Stop all within reach. */
function Question({ hub, robot, onClose }: { hub: Hub; robot: FleetRobot; onClose(): void }) {
  const popover = useRef<HTMLDivElement>(null);
  const [problem, setProblem] = useState<string>();
  useEffect(() => popover.current?.showPopover(), []);
  const forget = (): void => {
    setProblem(undefined);
    hub.fleet.forget(robot.id).then(onClose, (error: unknown) => setProblem(explain(error)));
  };
  return (
    <div
      className="card"
      popover="auto"
      ref={popover}
      onToggle={({ newState }) => newState === "closed" && onClose()}
    >
      <strong>Forget {robot.id}?</strong>
      <p>
        Stop all will not count it until it connects again.
        {robot.pendingStop && " It will not be latched on its return."}
      </p>
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
      <div className="row">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" onClick={forget}>
          Forget it
        </button>
      </div>
    </div>
  );
}
