import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Flag } from "lucide-react";
import { memo, useRef } from "react";
import { type FleetReport, type FleetRobot, type Hub, Motion, permissionsOf, Role } from "../../sdk/index.ts";
import { Charge } from "../bar/health.tsx";
import { StopButton } from "../bar/stop-button.tsx";
import { Badge, type Tone } from "../common/badge.tsx";
import { duration, sentence } from "../common/format.ts";
import { robotLink } from "../entry/session.ts";
import { incidentsLink } from "../incidents/links.ts";
import { ForgetButton } from "./forget-button.tsx";
import { useInView } from "./in-view.ts";
import { Thumbnail } from "./thumbnail.tsx";
import { SLOW_LINK_MS, troublesOf } from "./triage.ts";

const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
/** A row that is further than this from view has only its name and troubles, so that a long list opens quickly. */
const NEAR_PX = 600;

interface RobotRowProps {
  hub: Hub;
  id: string;
  /** Undefined for a robot that has left the list, whose row keeps its place until the next sort. */
  robot: FleetRobot | undefined;
  /** False while the list is out of date. */
  live: boolean;
  /** It is among the first rows, which are drawn whole before their place on the screen is known. */
  atTop: boolean;
  helpReason: string | undefined;
  lastStop: FleetReport | undefined;
  onStop(robot: string): void;
}

/** Its height depends on the robot's name alone, so no change of state moves another row. */
export const RobotRow = memo(
  ({ hub, id, robot, live, atTop, helpReason, lastStop, onStop }: RobotRowProps) => {
    const element = useRef<HTMLLIElement>(null);
    const near = useInView(element, NEAR_PX, atTop);
    const known = live ? robot : undefined;
    const current = known?.online && !known.silent ? known : undefined;
    const troubles = known ? troublesOf(known, helpReason) : [];
    const mayForget =
      hub.session.role === Role.ADMIN && !known?.online && (known?.lastSeen || known?.pendingStop);
    const stop = lastStop && describeStop(lastStop);
    return (
      <li
        ref={element}
        className={`desk-row ${troubles[0]?.tone ?? "quiet"} ${current ? "" : "away"}`}
        data-robot={id}
      >
        {near && <Thumbnail hub={hub} robot={current} />}
        <a href={robotLink(id)}>
          <strong>{id}</strong>
          <span className="troubles" title={troubles.map(({ text }) => text).join("\n")}>
            {troubles.map(({ tone, text }) => (
              <Badge key={text} tone={tone}>
                {text}
              </Badge>
            ))}
            {troubles.length > 1 && <span className="more">+{troubles.length - 1}</span>}
            {!known && <Badge>{robot ? "State unknown" : "No longer listed"}</Badge>}
            {current && troubles.length === 0 && current.health?.worst && (
              <Badge tone="good">Diagnostics OK</Badge>
            )}
          </span>
          <span className="facts">
            {near && current && <Facts robot={current} />}
            {near && known?.lastSeen && <LastSeen seen={known.lastSeen} />}
          </span>
        </a>
        {near && (
          <div className="row-actions">
            {mayForget && <ForgetButton hub={hub} robot={known} />}
            {known?.online && permissionsOf(hub.session).incidents && (
              <a
                className="button quiet-button"
                href={incidentsLink(id)}
                aria-label={`Incidents of ${id}`}
                title="Incidents"
              >
                <Flag />
              </a>
            )}
            {/* The hub may reach a robot that this page cannot see, so only one that is known to be offline has no Stop. */}
            {robot && (!live || robot.online) && <StopButton onStop={() => onStop(id)}>Stop</StopButton>}
          </div>
        )}
        <span className={`outcome ${stop?.tone}`} title={stop?.detail} aria-live="polite">
          {stop?.text}
        </span>
      </li>
    );
  },
);

function Facts({ robot: { drive, health, status } }: { robot: FleetRobot }) {
  const { roundTripMs, fix, motion } = status ?? {};
  return (
    <>
      {drive?.local && <Badge tone="warn">Local gamepad</Badge>}
      {drive?.driver && <Badge tone="accent">{drive.driver.name} is driving</Badge>}
      {drive?.goal && (
        <Badge tone="accent">
          {drive.goal.following ? `Following ${drive.goal.name}'s goal` : `${drive.goal.name} sent a goal`}
        </Badge>
      )}
      {motion === Motion.MOVING && (
        <span className="moving">Moving{drive?.movingByItself && " by itself"}</span>
      )}
      {motion === Motion.PARKED && <span>Parked</span>}
      {drive && !motion && !drive.driver && !drive.goal && !drive.local && <span>No driver</span>}
      {health?.battery && <Charge battery={health.battery} />}
      {roundTripMs !== undefined && (
        <span className={roundTripMs >= SLOW_LINK_MS ? "caution" : undefined}>
          Link {duration(roundTripMs)}
        </span>
      )}
      {fix && (
        <span title={coordinates(fix)}>
          GPS {fix.accuracyM === undefined ? "fix" : `±${Number(fix.accuracyM.toPrecision(2))} m`}
        </span>
      )}
    </>
  );
}

function LastSeen({ seen }: { seen: NonNullable<FleetRobot["lastSeen"]> }) {
  const [time, fixTime] = [seen.time, seen.fixTime].map((each) => each && timestampDate(each));
  const fixIsOlder = time && fixTime && time.getTime() - fixTime.getTime() > 60_000;
  return (
    <>
      {time && <span>Last seen {DATE_TIME.format(time)}</span>}
      {seen.fix && (
        <span>
          {fixIsOlder ? `on ${DATE_TIME.format(fixTime)} ` : ""}at {coordinates(seen.fix)}
        </span>
      )}
      {seen.batteryPercent !== undefined && <span>Battery {seen.batteryPercent}%</span>}
    </>
  );
}

function coordinates({ latitude, longitude }: { latitude: number; longitude: number }): string {
  return `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;
}

/** It tells of one moment, so it says which. */
function describeStop(report: FleetReport): { tone: Tone; text: string; detail?: string } {
  if (report.state === "asked") return { tone: "quiet", text: "Stop asked" };
  if (report.state === "answered" && report.results[0]?.confirmed)
    return { tone: "good", text: `Stop confirmed ${report.answeredAt.toLocaleTimeString()}` };
  const reason = report.state === "failed" ? report.reason : report.results[0]?.error;
  return { tone: "danger", text: "Stop not confirmed", detail: reason && sentence(reason) };
}
