import { ChevronLeft } from "lucide-react";
import { useEffect } from "react";
import { Code, type Hub, type Incident, IncidentState } from "../../sdk/index.ts";
import { StopButton } from "../bar/stop-button.tsx";
import { explain } from "../common/format.ts";
import { Guard } from "../common/guard.tsx";
import { useValue } from "../common/hooks.ts";
import { FleetReportBanner } from "../entry/fleet-report-banner.tsx";
import { ALL_ROBOTS, robotLink } from "../entry/session.ts";
import { downloadOf } from "./downloads.ts";
import { DownloadStatus, IncidentList } from "./list.tsx";
import { useIncidentList } from "./use-list.ts";
import { Viewer } from "./viewer.tsx";

interface PageProps {
  hub: Hub;
  robot: string;
  /** Empty for the list alone. */
  incident: string;
  onSignedOut(notice?: string): void;
}

/** A robot's incidents, with one playing. It is apart from the cockpit, so that nobody drives by a recorded picture. */
export default function IncidentsPage({ hub, robot, incident: id, onSignedOut }: PageProps) {
  const listing = useIncidentList(hub, robot);
  const { list, error } = listing;
  const incident = list?.incidents.find((each) => each.id === id && each.state === IncidentState.KEPT);
  useEffect(() => {
    if (error?.code === Code.Unauthenticated) onSignedOut(explain(error));
  }, [error, onSignedOut]);

  return (
    <>
      <header className="top bar">
        <div className="identity">
          {hub.session.robots.length !== 1 && (
            <a className="button quiet-button" href={ALL_ROBOTS} aria-label="All robots" title="All robots">
              <ChevronLeft />
            </a>
          )}
          <div>
            <h1>{robot}</h1>
            <p>Incidents</p>
          </div>
        </div>
        <a className="button" href={robotLink(robot)}>
          Cockpit
        </a>
        <StopButton emergency onStop={() => hub.fleet.emergencyStopOne(robot)}>
          Emergency stop
        </StopButton>
      </header>
      <FleetReportBanner hub={hub} />
      <main className="incidents-page">
        {incident && (
          <Guard what="player" key={id}>
            <Opened hub={hub} robot={robot} incident={incident} />
          </Guard>
        )}
        <section className="incidents">
          {id && list && !incident && (
            <p className="note">The incident in this address has no file to play.</p>
          )}
          <Guard what="list">
            <IncidentList hub={hub} robot={robot} listing={listing} open={incident?.id} />
          </Guard>
        </section>
      </main>
    </>
  );
}

function Opened({ hub, robot, incident }: { hub: Hub; robot: string; incident: Incident }) {
  const download = downloadOf(hub, robot, incident.id);
  const state = useValue(download.state);
  useEffect(() => void download.start(), [download]);
  if (state.at === "done") return <Viewer file={state.file} incident={incident} />;
  return (
    <section className="incident-viewer">
      <div className="notice">
        {state.at === "running" && <strong>Fetching the incident from the robot</strong>}
        <DownloadStatus download={download} />
        {state.at !== "running" && (
          <button type="button" onClick={() => void download.start()}>
            Fetch it
          </button>
        )}
      </div>
    </section>
  );
}
