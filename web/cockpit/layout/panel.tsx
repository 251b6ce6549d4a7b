import "../panels/panels.css";
import "../panels/stage.css";
import { Activity, lazy, Suspense } from "react";
import type { Panel } from "../../sdk/index.ts";
import { Guard, Notice } from "../common/guard.tsx";
import { usePageVisible } from "../common/hooks.ts";
import { Console } from "../drawer/console.tsx";
import { Buttons } from "../panels/buttons.tsx";
import { ChannelTable } from "../panels/channel-table.tsx";
import { Chat } from "../panels/chat.tsx";
import { MapPanel } from "../panels/map/map.tsx";
import { StatsList } from "../panels/stats.tsx";
import { Teleop } from "../panels/teleop/teleop.tsx";
import { Video } from "../panels/video.tsx";
import { PanelBadge } from "./panel-badge.tsx";
import { titleOf } from "./tree.ts";

const VoxelMap = lazy(() => import("../panels/voxels/voxels.tsx"));
const Plot = lazy(() => import("../panels/plot/plot.tsx"));

export function PanelFrame({ panel }: { panel: Panel }) {
  return (
    <section className={`panel ${panel.type}-panel`} aria-label={titleOf(panel)}>
      {panel.type !== "video" && (
        <header>
          <h2>{titleOf(panel)}</h2>
          <PanelBadge panel={panel} />
        </header>
      )}
      <div className="body">
        <PanelBody panel={panel} />
      </div>
    </section>
  );
}

export function PanelBody({ panel }: { panel: Panel }) {
  return (
    <Activity mode={usePageVisible() ? "visible" : "hidden"}>
      <Guard what="panel">
        <Suspense fallback={<Notice title="Loading" />}>
          <Content panel={panel} />
        </Suspense>
      </Guard>
    </Activity>
  );
}

function Content({ panel }: { panel: Panel }) {
  switch (panel.type) {
    case "video":
      return <Video panel={panel} />;
    case "map2d":
      return <MapPanel panel={panel} />;
    case "map3d":
      return <VoxelMap panel={panel} />;
    case "teleop":
      return <Teleop />;
    case "buttons":
      return <Buttons panel={panel} />;
    case "chat":
      return <Chat panel={panel} />;
    case "stats":
      return <StatsList panel={panel} />;
    case "plot":
      return <Plot panel={panel} />;
    case "channels":
      return <ChannelTable />;
    case "api":
      return <Console />;
    default:
      return <Notice title="This panel is newer than the cockpit">Update the hub to see it.</Notice>;
  }
}
