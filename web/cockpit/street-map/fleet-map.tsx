import { useMemo } from "react";
import type { FleetList, FleetRobot, Hub } from "../../sdk/index.ts";
import { troublesOf } from "../desk/triage.ts";
import { robotLink } from "../entry/session.ts";
import type { MapRobot } from "./map-view.ts";
import { StreetMap } from "./street-map.tsx";

const MAX_NAMED = 5;

interface FleetMapProps {
  hub: Hub;
  list: FleetList;
  helpReasons: ReadonlyMap<string, string>;
}

/** Every robot that has a fix, and every offline one where it was last seen. */
export default function FleetMap({ hub, list, helpReasons }: FleetMapProps) {
  const { robots } = list;
  const live = list.state === "live";
  const content = useMemo(
    () => ({
      robots: [...robots.values()].flatMap((robot) => markOf(robot, live, helpReasons.get(robot.id)) ?? []),
    }),
    [robots, live, helpReasons],
  );
  const placed = new Set(content.robots.map(({ id }) => id));
  const missing = [...robots.keys()].filter((id) => !placed.has(id));
  const more = missing.length > MAX_NAMED ? ` and ${missing.length - MAX_NAMED} more` : "";
  return (
    <div className="fleet-map">
      <StreetMap hub={hub} content={content}>
        {"reason" in list && <p>No news from the hub: these places may be out of date.</p>}
        {missing.length > 0 && <p>{`No GPS fix: ${missing.slice(0, MAX_NAMED).join(", ")}${more}`}</p>}
      </StreetMap>
    </div>
  );
}

function markOf(robot: FleetRobot, live: boolean, helpReason: string | undefined): MapRobot | undefined {
  const { id, online, silent, status, lastSeen } = robot;
  const fix = online ? status?.fix : lastSeen?.fix;
  // A bridge checks its fixes, and the hub passes on whatever it is sent.
  if (!fix || !(Math.abs(fix.latitude) <= 90 && Math.abs(fix.longitude) <= 180)) return undefined;
  const href = robotLink(id);
  if (!live) return { id, fix, href, tone: "quiet", words: "", current: false };
  const [trouble] = troublesOf(robot, helpReason);
  return {
    id,
    fix,
    href,
    tone: trouble?.tone ?? "good",
    words: trouble?.text ?? "",
    current: online && !silent,
  };
}
