import "./desk.css";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type FleetList, type Hub, Role } from "../../sdk/index.ts";
import { Admin } from "../admin/admin.tsx";
import { StopButton } from "../bar/stop-button.tsx";
import { sentence } from "../common/format.ts";
import { Logo } from "../entry/card.tsx";
import { FleetReportBanner } from "../entry/fleet-report-banner.tsx";
import { robotLink } from "../entry/session.ts";
import { SignOut } from "../entry/sign-out.tsx";
import { RobotList } from "./robot-list.tsx";

const CONNECTING: FleetList = { state: "connecting", robots: new Map(), incomplete: false };
const NO_HELP: ReadonlyMap<string, string> = new Map();

interface DeskProps {
  hub: Hub;
  /** Go straight to the robot when the hub knows no other. */
  skipIfOne: boolean;
  /** The name of the tab to start on. */
  firstTab?: string;
  onSignedOut(notice?: string): void;
}

interface Tab {
  name: string;
  content: ReactNode;
}

/** The page for all robots. Stop all stays in view on every tab. */
export function Desk({ hub, skipIfOne, firstTab = "Robots", onSignedOut }: DeskProps) {
  const { fleet } = hub;
  const list = useFleetList(hub);
  const [tabName, setTabName] = useState(firstTab);

  useEffect(() => {
    if (list.state === "closed" && list.signedOut) onSignedOut(sentence(list.reason));
  }, [list, onSignedOut]);

  // Only the first answer may skip the list. Later, the person may be reaching for Stop all.
  const maySkip = useRef(skipIfOne);
  useEffect(() => {
    if (!maySkip.current || list.state === "connecting") return;
    maySkip.current = false;
    const [only, second] = list.robots.values();
    if (only?.online && !second && !fleet.report.get()) location.replace(robotLink(only.id));
  }, [list, fleet]);

  const tabs: Tab[] = [
    // The first one is shown at the start.
    { name: "Robots", content: <RobotList hub={hub} list={list} helpReasons={NO_HELP} /> },
    ...(hub.session.role === Role.ADMIN ? [{ name: "People", content: <Admin hub={hub} /> }] : []),
  ];
  const shown = tabs.find(({ name }) => name === tabName) ?? tabs[0];

  return (
    <>
      <header className="bar">
        <div className="identity">
          <Logo />
          <h1>Robots</h1>
        </div>
        <StopButton onStop={fleet.stop}>Stop all</StopButton>
        <StopButton emergency onStop={fleet.emergencyStop}>
          Emergency stop all
        </StopButton>
      </header>
      {tabs.length > 1 && (
        <nav className="desk-tabs" aria-label="Sections">
          {tabs.map(({ name }) => (
            <button
              key={name}
              type="button"
              className="quiet-button"
              aria-pressed={name === shown?.name}
              onClick={() => setTabName(name)}
            >
              {name}
            </button>
          ))}
        </nav>
      )}
      <main className="desk">{shown?.content}</main>
      {/* What comes and goes lies below the list, where it moves no row. */}
      <FleetReportBanner hub={hub} />
      <footer className="desk-footer row">
        <span className="aside">Signed in as {hub.session.name}</span>
        <SignOut hub={hub} onSignedOut={onSignedOut} />
      </footer>
    </>
  );
}

function useFleetList({ fleet }: Hub): FleetList {
  const [list, setList] = useState(CONNECTING);
  useEffect(() => {
    const life = new AbortController();
    const unsubscribe = fleet.watch(life.signal).subscribe(setList);
    return () => {
      unsubscribe();
      life.abort();
    };
  }, [fleet]);
  return list;
}
