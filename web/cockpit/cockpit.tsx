import { useEffect, useState } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { type Hub, permissionsOf, type Robot } from "../sdk/index.ts";
import { Passphrase } from "./audio/passphrase.tsx";
import { Bar } from "./bar/bar.tsx";
import { DevicesContext, useDevices } from "./common/devices.ts";
import { Guard } from "./common/guard.tsx";
import { HubContext, RobotContext, usePart } from "./common/hooks.ts";
import { useWakeLock } from "./common/wake-lock.ts";
import { Drawer, type DrawerName } from "./drawer/drawer.tsx";
import { EpisodeStrip } from "./episodes/strip.tsx";
import { CockpitAlert } from "./help/alerts.tsx";
import { ClaimedRequest } from "./help/claimed.tsx";
import { Workspace } from "./layout/workspace.tsx";
import { Timeline } from "./timeline/timeline.tsx";

interface CockpitProps {
  hub: Hub;
  robot: Robot;
  onSignedOut(notice?: string): void;
}

export function Cockpit({ hub, robot, onSignedOut }: CockpitProps) {
  const [drawer, setDrawer] = useState<DrawerName>();
  const devices = useDevices(robot);
  useWakeLock(robot);
  const control = usePart(robot.drive.control, ({ state }) => state);
  const offersEpisodes = usePart(robot.manifest, ({ episodes }) => episodes !== undefined);
  const hasEpisodes = offersEpisodes && permissionsOf(robot.session).drive;
  // Episodes are mostly of arms. On other robots the strip waits until it is asked for.
  const [episodesOpen, setEpisodesOpen] = useState(() => !!robot.manifest.get().drive?.streamOffers.length);

  useEffect(() => {
    document.body.dataset.control = control;
    document.title = `${control === "driving" ? "Driving " : ""}${robot.id} · Reins`;
    return () => {
      delete document.body.dataset.control;
      document.title = "Reins";
    };
  }, [control, robot]);

  return (
    <RobotContext value={robot}>
      <DevicesContext value={devices}>
        <Bar hub={hub} drawer={drawer} onDrawer={setDrawer} />
        <Guard what="passphrase form">
          <Passphrase />
        </Guard>
        <main className="deck">
          <Guard what="layout">
            <HubContext value={hub}>
              <Workspace />
            </HubContext>
          </Guard>
          <ErrorBoundary fallback={null}>
            <CockpitAlert hub={hub} robot={robot.id} driving={control !== "none"} />
          </ErrorBoundary>
          {drawer && (
            <Drawer
              name={drawer}
              hub={hub}
              onOpen={setDrawer}
              onClose={() => setDrawer(undefined)}
              onSignedOut={onSignedOut}
              onEpisodes={hasEpisodes && !episodesOpen ? () => setEpisodesOpen(true) : undefined}
            />
          )}
        </main>
        {hasEpisodes && (
          <Guard what="episodes">
            <EpisodeStrip open={episodesOpen} onOpen={setEpisodesOpen} />
          </Guard>
        )}
        <Guard what="help request">
          <ClaimedRequest hub={hub} robot={robot.id} />
        </Guard>
        <Guard what="timeline">
          <Timeline />
        </Guard>
      </DevicesContext>
    </RobotContext>
  );
}
