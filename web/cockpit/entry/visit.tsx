import { useEffect, useState } from "react";
import { Code, ConnectError, type Hub, type Robot } from "../../sdk/index.ts";
import { StopButton } from "../bar/stop-button.tsx";
import { Cockpit } from "../cockpit.tsx";
import { explain, sentence } from "../common/format.ts";
import { needsThisPage } from "../common/unsent-stop.ts";
import { ClaimedRequest } from "../help/claimed.tsx";
import { prefetchPicture } from "../panels/video.tsx";
import { Card } from "./card.tsx";
import { FleetReportBanner } from "./fleet-report-banner.tsx";
import { ALL_ROBOTS, robotLink } from "./session.ts";
import { SignOut } from "./sign-out.tsx";

const RETRY_MS = 2000;
/** A robot that answers by itself has done so by then. */
const SLOW_MS = 1500;

type Stage =
  { at: "opening" | "waiting" } | { at: "absent" | "refused"; reason: string } | { at: "open"; robot: Robot };

interface VisitProps {
  hub: Hub;
  id: string;
  onSignedOut(notice?: string): void;
}

/** Opens one robot, and shows its cockpit or why there is none. */
export function Visit({ hub, id, onSignedOut }: VisitProps) {
  const [stage, setStage] = useState<Stage>({ at: "opening" });
  const onlyRobot = hub.session.robots.length === 1 ? hub.session.robots[0] : undefined;

  useEffect(() => {
    const life = new AbortController();
    const { signal } = life;
    const rtc = new URLSearchParams(location.search).get("rtc") !== "off";
    let timer: ReturnType<typeof setTimeout>;
    const open = async (): Promise<void> => {
      timer = setTimeout(() => setStage({ at: "waiting" }), SLOW_MS);
      try {
        const robot = await hub.open(id, { signal, rtc }).finally(() => clearTimeout(timer));
        prefetchPicture(robot);
        setStage({ at: "open", robot });
        robot.link.subscribe((link) => {
          if (link.state === "closed") handOverUnsentStop(hub, robot);
          if (link.state !== "closed" || signal.aborted) return;
          if (link.signedOut) onSignedOut(sentence(link.reason));
          else setStage({ at: "refused", reason: sentence(link.reason) });
        });
      } catch (error) {
        if (signal.aborted) return;
        const { code } = ConnectError.from(error);
        if (code === Code.Unauthenticated) return onSignedOut(explain(error));
        const refused = code === Code.PermissionDenied || code === Code.InvalidArgument;
        setStage({ at: refused ? "refused" : "absent", reason: explain(error) });
        if (!refused) timer = setTimeout(open, RETRY_MS);
      }
    };
    open();
    return () => {
      life.abort();
      clearTimeout(timer);
    };
  }, [hub, id, onSignedOut]);

  if (stage.at === "open") {
    return (
      <>
        <Cockpit hub={hub} robot={stage.robot} onSignedOut={onSignedOut} />
        <FleetReportBanner hub={hub} onlyUnanswered />
      </>
    );
  }
  const titles = {
    opening: `Opening ${id}`,
    waiting: `Waiting for ${id} to let you in`,
    absent: `Waiting for ${id}`,
    refused: `No access to ${id}`,
  };
  return (
    <Card title={titles[stage.at]}>
      <p role="status">
        {stage.at === "waiting" && "Someone at the robot may have to accept your session."}
        {"reason" in stage && stage.reason}
        {stage.at === "absent" && " This page keeps trying."}
      </p>
      {stage.at !== "refused" && <div className="progress" />}
      {stage.at !== "opening" && (
        <StopButton emergency onStop={hub.fleet.emergencyStop}>
          {onlyRobot === id ? "Emergency stop" : `Emergency stop ${onlyRobot ?? "all"}`}
        </StopButton>
      )}
      <FleetReportBanner hub={hub} />
      {/* A browser opens its sockets one after another, and the robot's comes first. */}
      {stage.at !== "opening" && <ClaimedRequest hub={hub} robot={id} />}
      <div className="row">
        {onlyRobot && onlyRobot !== id && (
          <a className="button" href={robotLink(onlyRobot)}>
            Open {onlyRobot}
          </a>
        )}
        {!onlyRobot && (
          <a className="button" href={ALL_ROBOTS}>
            All robots
          </a>
        )}
        <SignOut hub={hub} onSignedOut={onSignedOut} />
      </div>
    </Card>
  );
}

/** Leaving the cockpit ends its resending, so an emergency stop that nobody has yet goes on as the fleet's. */
function handOverUnsentStop(hub: Hub, { id, drive }: Robot): void {
  if (needsThisPage(drive.lastStop.get())) void hub.fleet.emergencyStopOne(id);
}
