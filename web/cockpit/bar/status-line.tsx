import { use, useEffect, useState } from "react";
import { type Feedback, permissionsOf, type Robot } from "../../sdk/index.ts";
import { type Devices, DevicesContext } from "../common/devices.ts";
import { usePart, useRobot, useValue } from "../common/hooks.ts";
import { useOutcome } from "../common/outcome.ts";
import { useSteadyButtons } from "../common/steady-buttons.ts";
import { needsThisPage, useUnloadWarning } from "../common/unsent-stop.ts";
import { ControlButtons } from "./control-buttons.tsx";
import { statusOf } from "./status.ts";
import { observationOf, type RecentEvents, StatusEvents } from "./status-events.ts";

/** How often expired events are looked for. */
const EXPIRY_TICK_MS = 250;

/** It is always there, so that a message that comes or goes does not move the picture. */
export function StatusLine({ silent }: { silent: boolean }) {
  const robot = useRobot();
  const { drive, media, session } = robot;
  const state = useValue(drive.state);
  const control = useValue(drive.control);
  const manifest = useValue(robot.manifest);
  usePart(drive.feedback, (feedback) => feedback?.cause?.message);
  usePart(
    drive.feedback,
    (feedback) => feedback?.limit && `${feedback.limit.assist} ${feedback.limit.scale > 0}`,
  );
  const lateRoundTripMs = usePart(drive.feedback, roundTripIfLate);
  useUnloadWarning(usePart(drive.lastStop, needsThisPage));
  const feedback = drive.feedback.get();
  const may = permissionsOf(session);
  const [reset, runReset] = useOutcome();
  const askedBy = control.state === "driving" ? control.askedBy : undefined;
  const steady = useSteadyButtons(
    [control.state, askedBy, Boolean(state?.driver), Boolean(state?.latch)].join(),
  );
  const { tone, title, detail } = statusOf({
    offer: manifest.drive,
    link: useValue(robot.link),
    silent,
    control,
    cause: feedback?.cause,
    limit: feedback?.limit,
    roundTripMs: lateRoundTripMs,
    cameraHz: manifest.media?.cameras.find(({ name }) => name === media.shown()?.camera)?.hz ?? 0,
    speed: (use(DevicesContext) as Devices).speed,
    state,
    viewerId: robot.viewerId,
    speedLimit: session.maxSpeed
      ? { maxSpeed: session.maxSpeed, enforced: manifest.enforcesMaxSpeed }
      : undefined,
    mayDrive: may.drive,
    mayReset: may.reset,
    ...useRecentEvents(robot),
  });

  return (
    <div className={`status-line ${tone}`}>
      <div>
        <p role="status">
          <strong>{title}</strong>{" "}
          <span>{state?.latch && reset?.state === "failed" ? reset.reason : detail}</span>
        </p>
        {askedBy !== undefined && (
          <p className="handover" role="alert">
            <b>{askedBy}</b> <span>asks for control.</span>
          </p>
        )}
      </div>
      {state?.latch && may.reset && (
        <button type="button" {...steady} onClick={() => runReset(drive.reset)}>
          Reset
        </button>
      )}
      {may.drive && <ControlButtons steady={steady} />}
    </div>
  );
}

/** Rounded up to 100 ms, so that the line is not rendered and read out again for every beacon. */
function roundTripIfLate(feedback: Feedback | undefined): number | undefined {
  return feedback?.cause?.code === "stale" ? Math.ceil((feedback.roundTripMs ?? 0) / 100) * 100 : undefined;
}

function useRecentEvents({ drive, viewerId }: Robot): RecentEvents {
  const [recent, setRecent] = useState<RecentEvents>({});
  useEffect(() => {
    const events = new StatusEvents(viewerId, observationOf(drive));
    const update = (): void => {
      const next = events.observe(observationOf(drive), performance.now());
      setRecent((last) => (JSON.stringify(last) === JSON.stringify(next) ? last : next));
    };
    const values = [drive.state, drive.control, drive.lastStop, drive.commanded, drive.commandedStreams];
    const unsubscribes = values.map((value) => value.subscribe(update));
    const timer = setInterval(update, EXPIRY_TICK_MS);
    return () => {
      for (const unsubscribe of unsubscribes) unsubscribe();
      clearInterval(timer);
    };
  }, [drive, viewerId]);
  return recent;
}
