import { Gamepad2 } from "lucide-react";
import { Role, type TakeOptions } from "../../sdk/index.ts";
import { useRobot, useValue } from "../common/hooks.ts";
import type { SteadyProps } from "../common/steady-buttons.ts";
import { arrangementOf } from "../layout/arrangement.ts";
import { needsPicture } from "../layout/tree.ts";

export function ControlButtons({ steady }: { steady: SteadyProps }) {
  const robot = useRobot();
  const { drive, session } = robot;
  const manifest = useValue(robot.manifest);
  const control = useValue(drive.control);
  const { driver: holder, takeover } = useValue(drive.state) ?? {};
  // The robot still names this page for a moment after it has given up control.
  const driver = holder?.viewerId === robot.viewerId ? undefined : holder;
  const online = useValue(robot.link).state === "online";
  if (!manifest.drive || (!online && control.state === "none")) return null;

  // The status line says why it failed.
  const take = (contest?: TakeOptions["contest"]) => () =>
    drive.take({ contest, blind: !needsPicture(manifest, arrangementOf(robot).get()) }).catch(() => {});

  const handBack = takeover?.handedBack === false && (
    <button type="button" {...steady} onClick={() => drive.handBack().catch(() => {})}>
      Hand back
    </button>
  );
  const person = driver?.program ? undefined : driver;

  // These take no focus: the driver's keys go on driving.
  if (control.state === "driving" && control.askedBy !== undefined) {
    return (
      <>
        <button key="give" type="button" {...steady} className="primary" onClick={() => drive.answer(true)}>
          Give
        </button>
        <button key="refuse" type="button" {...steady} onClick={() => drive.answer(false)}>
          Refuse
        </button>
      </>
    );
  }
  if (control.state !== "none") {
    return (
      <>
        <button type="button" {...steady} onClick={drive.release}>
          {control.state === "driving" ? "Give up control" : "Cancel"}
        </button>
        {control.state === "driving" && handBack}
      </>
    );
  }
  return (
    <>
      <button type="button" {...steady} className="primary" onClick={take(person && "ask")}>
        <Gamepad2 /> {person ? "Ask for control" : "Take control"}
      </button>
      {!driver && handBack}
      {person && session.role === Role.ADMIN && (
        <button type="button" {...steady} onClick={take("take")}>
          Take over
        </button>
      )}
    </>
  );
}
