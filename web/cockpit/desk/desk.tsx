import "./desk.css";
import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from "react";
import { type FleetList, type Hub, Role } from "../../sdk/index.ts";
import { Admin } from "../admin/admin.tsx";
import { StopButton } from "../bar/stop-button.tsx";
import { sentence } from "../common/format.ts";
import { Guard } from "../common/guard.tsx";
import { Logo } from "../entry/card.tsx";
import { FleetReportBanner } from "../entry/fleet-report-banner.tsx";
import { robotLink } from "../entry/session.ts";
import { SignOut } from "../entry/sign-out.tsx";
import { DeskAlert } from "../help/alerts.tsx";
import { HelpList } from "../help/help-list.tsx";
import { useHelpQueue, useHelpReasons } from "../help/queue.ts";
import { RobotList } from "./robot-list.tsx";

const CONNECTING: FleetList = { state: "connecting", robots: new Map(), incomplete: false };
const FleetMap = lazy(() => import("../street-map/fleet-map.tsx"));

interface DeskProps {
  hub: Hub;
  /** Go straight to the robot when the hub knows no other. */
  skipIfOne: boolean;
  /** The tab that the address names. It is shown at the start, and when the address changes. */
  firstTab?: string;
  onSignedOut(notice?: string): void;
}

interface Tab {
  name: string;
  /** Shown after the name, unless it is zero. */
  count?: number;
  content: ReactNode;
}

/** The page for all robots. Stop all stays in view on every tab. */
export function Desk({ hub, skipIfOne, firstTab = "Robots", onSignedOut }: DeskProps) {
  const { fleet } = hub;
  const list = useFleetList(hub);
  const helpReasons = useHelpReasons(hub);
  const helpCount = useHelpQueue(hub).requests.length;
  const [tabName, setTabName] = useState(firstTab);
  useEffect(() => setTabName(firstTab), [firstTab]);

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
    { name: "Robots", content: <RobotList hub={hub} list={list} helpReasons={helpReasons} /> },
    { name: "Help", count: helpCount, content: <HelpList hub={hub} hubSilent={list.state === "stale"} /> },
    {
      name: "Map",
      content: (
        <Guard what="map">
          <Suspense>
            <FleetMap hub={hub} list={list} helpReasons={helpReasons} />
          </Suspense>
        </Guard>
      ),
    },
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
          {tabs.map(({ name, count }) => (
            <button
              key={name}
              type="button"
              className="quiet-button"
              aria-pressed={name === shown?.name}
              onClick={() => setTabName(name)}
            >
              {count ? `${name} (${count})` : name}
            </button>
          ))}
        </nav>
      )}
      <main className="desk">{shown?.content}</main>
      {/* What comes and goes lies below the list, where it moves no row. */}
      <DeskAlert hub={hub} hidden={shown?.name === "Help"} />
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
