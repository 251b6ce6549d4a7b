import "./incidents.css";
import { Download as DownloadIcon, Play } from "lucide-react";
import { type Hub, type Incident, IncidentState } from "../../sdk/index.ts";
import { Badge } from "../common/badge.tsx";
import { explain, size } from "../common/format.ts";
import { useValue } from "../common/hooks.ts";
import { type Download, downloadOf, sessionOf } from "./downloads.ts";
import { incidentsLink } from "./links.ts";
import type { Listing } from "./use-list.ts";
import { describeMark, msOf, span, whenOf } from "./words.ts";

interface ListProps {
  hub: Hub;
  robot: string;
  listing: Listing;
  /** The incident that is open beside the list. */
  open?: string;
}

export function NotRecording() {
  return (
    <p className="note">
      This robot has no black box, so it keeps no incidents. To switch it on, start it with{" "}
      <code>--record DIR</code>, as in <code>reins run robot.yaml --record box</code>.
    </p>
  );
}

export function IncidentList({ hub, robot, listing: { list, error }, open }: ListProps) {
  const { passphrases } = sessionOf(hub);
  return (
    <>
      {error && (
        <p className="problem" role="alert">
          {explain(error)}
        </p>
      )}
      {!list && !error && (
        <p role="status">Asking the robot. Someone there may have to accept your session.</p>
      )}
      {list && !list.offer && <NotRecording />}
      {list?.offer && (
        <>
          {list.encrypted && (
            <label>
              Media passphrase, to decrypt a download
              <input
                type="password"
                autoComplete="current-password"
                defaultValue={passphrases.get(robot)}
                onChange={({ target }) => passphrases.set(robot, target.value)}
              />
            </label>
          )}
          {list.incidents.length === 0 && (
            <p>No incidents yet. An emergency stop, a help request or a driver’s mark makes one.</p>
          )}
          <ul aria-label="Incidents">
            {list.incidents.map((incident) => (
              <Row
                key={incident.id}
                hub={hub}
                robot={robot}
                incident={incident}
                isOpen={incident.id === open}
              />
            ))}
          </ul>
          <p className="aside">
            {size(Number(list.usedBytes))} of {size(Number(list.budgetBytes))} used. Past that, the oldest is
            deleted.
          </p>
          {list.cameras.length === 0 && (
            <p className="aside">
              No camera is recorded. Name them under <code>record.channels</code> in the robot file.
            </p>
          )}
        </>
      )}
    </>
  );
}

const BADGES: Partial<Record<IncidentState, React.ReactNode>> = {
  [IncidentState.RECORDING]: <Badge tone="accent">Recording</Badge>,
  [IncidentState.SAVING]: <Badge tone="warn">Saving</Badge>,
  [IncidentState.GONE]: <Badge>Gone</Badge>,
};

function Row({
  hub,
  robot,
  incident,
  isOpen,
}: {
  hub: Hub;
  robot: string;
  incident: Incident;
  isOpen: boolean;
}) {
  const { id, state, marks, markCount, notes, bytes, startTime, endTime } = incident;
  const download = downloadOf(hub, robot, id);
  const kept = state === IncidentState.KEPT;
  return (
    <li aria-current={isOpen}>
      <header>
        <strong>{whenOf(incident)}</strong>
        {BADGES[state]}
        {kept && (
          <span className="aside">
            {span((msOf(endTime) - msOf(startTime)) / 1000)}, {size(Number(bytes))}
          </span>
        )}
      </header>
      {marks.map((mark, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: marks are only ever added at the end
        <p key={index}>{describeMark(mark)}</p>
      ))}
      {markCount > marks.length && <p>And {markCount - marks.length} more marks</p>}
      {notes.map((note) => (
        <p key={note} className="incident-note">
          {note}
        </p>
      ))}
      {kept && (
        <div className="incident-actions">
          <a className="button" href={incidentsLink(robot, id)} onClick={() => void download.start()}>
            <Play /> Open
          </a>
          <button type="button" onClick={() => download.save()}>
            <DownloadIcon /> Download
          </button>
        </div>
      )}
      {!isOpen && <DownloadStatus download={download} />}
    </li>
  );
}

export function DownloadStatus({ download }: { download: Download }) {
  const state = useValue(download.state);
  if (state.at === "failed")
    return (
      <p className="problem" role="alert">
        {state.reason}
      </p>
    );
  if (state.at !== "running") return null;
  const { received = 0, size: total = 0, givingWay, interrupted } = state.progress ?? {};
  return (
    <div className="incident-progress">
      <progress aria-label="Downloaded" max={total || undefined} value={total ? received : undefined} />
      <button type="button" onClick={() => download.cancel()}>
        Cancel
      </button>
      <p className="aside" role="status">
        {total > 0 && `${size(received)} of ${size(total)}. `}
        {givingWay && "Slowly, while the robot is driven."}
        {interrupted && `${explain(interrupted)} It resumes by itself.`}
      </p>
    </div>
  );
}
