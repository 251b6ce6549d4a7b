import "./drawer.css";
import { CircleDot, Flag, X } from "lucide-react";
import { lazy, Suspense } from "react";
import type { Hub } from "../../sdk/index.ts";
import { Guard } from "../common/guard.tsx";
import { useIsRecording } from "../timeline/playback.ts";
import { Console } from "./console.tsx";
import { People } from "./people.tsx";

const Diagnostics = lazy(() => import("../panels/diagnostics/diagnostics.tsx"));
const Incidents = lazy(() => import("../incidents/drawer.tsx"));
const Panels = lazy(() => import("./panels.tsx"));

const TITLES = {
  people: "Who is here",
  console: "Console",
  diagnostics: "Diagnostics",
  panels: "Panels",
  incidents: "Incidents",
};

export type DrawerName = keyof typeof TITLES;

interface DrawerProps {
  name: DrawerName;
  hub: Hub;
  onOpen(name: DrawerName): void;
  onClose(): void;
  /** Given while the episodes' strip is hidden. */
  onEpisodes?(): void;
  onSignedOut(notice?: string): void;
}

/** Never modal, so the stops stay in reach. */
export function Drawer({ name, hub, onOpen, onClose, onEpisodes, onSignedOut }: DrawerProps) {
  const isRecording = useIsRecording();
  return (
    <aside className="drawer panel" aria-label={TITLES[name]}>
      <header>
        <h2>{TITLES[name]}</h2>
        {name === "panels" && !isRecording && (
          <button type="button" className="quiet-button other-drawer" onClick={() => onOpen("incidents")}>
            <Flag /> Open incidents
          </button>
        )}
        <button type="button" className="quiet-button" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </header>
      <div className="body">
        <Guard what="panel" key={name}>
          {name === "people" && <People hub={hub} onSignedOut={onSignedOut} />}
          {name === "console" && <Console />}
          {name === "panels" && onEpisodes && (
            <button type="button" className="show-episodes" onClick={onEpisodes}>
              <CircleDot /> Record episodes
            </button>
          )}
          <Suspense>
            {name === "diagnostics" && <Diagnostics />}
            {name === "incidents" && <Incidents hub={hub} />}
            {name === "panels" && <Panels />}
          </Suspense>
        </Guard>
      </div>
    </aside>
  );
}
