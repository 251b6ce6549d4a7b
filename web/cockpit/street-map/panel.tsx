import { FIX_LIFETIME_MS, type StreetMapPanel } from "../../sdk/index.ts";
import { duration } from "../common/format.ts";
import { Notice } from "../common/guard.tsx";
import { useHub, useRobot, useTick } from "../common/hooks.ts";
import { NoData } from "../common/no-data.tsx";
import { describePosition } from "./geo.ts";
import { trackOf } from "./history.ts";
import { StreetMap } from "./street-map.tsx";

const REFRESH_MS = 500;

/** One robot, with its trail since this page opened it. */
export default function RobotStreetMap({ panel }: { panel: StreetMapPanel }) {
  const [hub, robot] = [useHub(), useRobot()];
  useTick(REFRESH_MS);
  const { last, lost, trail } = trackOf(robot, panel.fix ?? "");
  if (!last && lost) return <Notice title="No GPS fix">The map opens once the receiver has one.</Notice>;
  if (!last) return <NoData channel={panel.fix} encoding="gps.json.v1" />;
  const { fix, atMs } = last;
  const ageMs = performance.now() - atMs;
  const current = !lost && ageMs < FIX_LIFETIME_MS;
  const mark = { id: robot.id, fix, current, words: "", tone: current ? "accent" : "warn" } as const;
  return (
    <StreetMap hub={hub} content={{ robots: [mark], trail: trail.lines() }}>
      <p>
        {!current && `No GPS fix. ${duration(ageMs)} ago it was at `}
        {describePosition(fix)}
        {fix.accuracyM !== undefined && ` ±${fix.accuracyM.toFixed(fix.accuracyM < 1 ? 2 : 1)} m`}
      </p>
    </StreetMap>
  );
}
