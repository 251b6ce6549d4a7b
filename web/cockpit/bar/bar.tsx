import "./bar.css";
import { ChevronLeft, Flag, LayoutDashboard, SquareTerminal, Users } from "lucide-react";
import { useState } from "react";
import { ErrorBoundary } from "react-error-boundary";
import type { Hub } from "../../sdk/index.ts";
import { AudioButtons } from "../audio/audio-buttons.tsx";
import { useRobot, useValue } from "../common/hooks.ts";
import type { DrawerName } from "../drawer/drawer.tsx";
import { Logo } from "../entry/card.tsx";
import { ALL_ROBOTS } from "../entry/session.ts";
import { useArrangement } from "../layout/arrangement.ts";
import { panelsIn } from "../layout/tree.ts";
import { useIsRecording } from "../timeline/playback.ts";
import { HealthButton } from "./health.tsx";
import { Hops } from "./hops.tsx";
import { StatusLine } from "./status-line.tsx";
import { StopButton } from "./stop-button.tsx";

interface BarProps {
  hub: Hub;
  drawer: DrawerName | undefined;
  onDrawer(name: DrawerName | undefined): void;
}

function DriverName() {
  const { drive } = useRobot();
  const state = useValue(drive.state);
  if (state?.local) return <p>Driver: local gamepad</p>;
  if (!state) return <p>Driver unknown</p>;
  return <p>{state.driver ? `Driver: ${state.driver.name}` : "No driver"}</p>;
}

function BarContent({ hub, drawer, onDrawer, onSilent }: BarProps & { onSilent(silent: boolean): void }) {
  const { id, company, manifest } = useRobot();
  const people = useValue(company).length;
  const offered = useValue(manifest);
  const { tree } = useArrangement();
  const isRecording = useIsRecording();
  const needsConsole = offered.api && !panelsIn(tree).some(({ type }) => type === "api");
  const toggle = (name: DrawerName) => ({
    className: "quiet-button",
    "aria-pressed": drawer === name,
    onClick: () => onDrawer(drawer === name ? undefined : name),
  });

  return (
    <>
      <div className="identity">
        {hub.session.robots.length === 1 ? (
          <Logo />
        ) : (
          <a className="button quiet-button" href={ALL_ROBOTS} aria-label="All robots" title="All robots">
            <ChevronLeft />
          </a>
        )}
        <div>
          <h1>{id}</h1>
          {offered.drive && <DriverName />}
        </div>
      </div>
      <ErrorBoundary fallback={null}>
        <Hops hubUrl={hub.url} onSilent={onSilent} />
      </ErrorBoundary>
      <ErrorBoundary fallback={null}>
        <HealthButton open={drawer === "diagnostics"} onToggle={toggle("diagnostics").onClick} />
      </ErrorBoundary>
      <ErrorBoundary fallback={null}>
        <AudioButtons />
      </ErrorBoundary>
      <nav>
        <button type="button" {...toggle("people")} aria-label={`Who is here: ${people}`} title="Who is here">
          <Users /> {people}
        </button>
        {needsConsole && (
          <button type="button" {...toggle("console")} aria-label="Console" title="Console">
            <SquareTerminal />
          </button>
        )}
        {!isRecording && (
          <button
            type="button"
            {...toggle("incidents")}
            aria-label="Incidents"
            title="Keep and open incidents"
          >
            <Flag />
          </button>
        )}
        <button type="button" {...toggle("panels")} aria-label="Panels" title="Add, remove and export panels">
          <LayoutDashboard />
        </button>
      </nav>
    </>
  );
}

/** Outside the layout. All but the stops is inside an error boundary, so that no failure takes them away. */
export function Bar(props: BarProps) {
  const { drive } = useRobot();
  const [silent, setSilent] = useState(false);
  return (
    <header className={silent ? "top unconfirmed" : "top"}>
      <div className="bar">
        <ErrorBoundary fallback={<div className="identity" />}>
          <BarContent {...props} onSilent={setSilent} />
        </ErrorBoundary>
        <StopButton onStop={drive.stop}>Stop</StopButton>
        <StopButton emergency onStop={drive.emergencyStop}>
          Emergency stop
        </StopButton>
      </div>
      <ErrorBoundary fallback={<StatusFallback />}>
        <StatusLine silent={silent} />
      </ErrorBoundary>
    </header>
  );
}

function StatusFallback() {
  const stop = useValue(useRobot().drive.lastStop);
  return (
    <p className="problem" role="alert">
      {stop?.state === "failed" && "The stop was not confirmed: stop the robot by other means. "}
      The status cannot be shown. Reload the page.
    </p>
  );
}
