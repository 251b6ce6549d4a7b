import "../panels/panels.css";
import "../panels/stage.css";
import { Activity, Suspense, useDeferredValue, useEffect, useState } from "react";
import { Guard, Notice } from "../common/guard.tsx";
import { usePageVisible } from "../common/hooks.ts";
import { kindOf } from "../panels/kinds.ts";
import { useArrangement } from "./arrangement.ts";
import type { TreePanel } from "./tree.ts";

/** A panel loads when it is first shown. Out of sight it keeps its state and ends its effects. */
export function PanelBody({ panel, visible }: { panel: TreePanel; visible: boolean }) {
  const pageVisible = usePageVisible();
  // The click on a tab only changes the tabs. Its panel follows in a task of its own, so drive commands go out between.
  const shown = useDeferredValue(visible) && visible;
  const [wasShown, setWasShown] = useState(shown);
  if (shown && !wasShown) setWasShown(true);
  const { arrangement } = useArrangement();
  useEffect(() => {
    if (shown) arrangement.markSeen(panel.id);
  }, [arrangement, panel.id, shown]);
  return (
    <div className="body" hidden={!visible}>
      <Guard what="panel">
        {wasShown && (
          <Activity mode={shown && pageVisible ? "visible" : "hidden"}>
            <Suspense fallback={<Notice title="Loading" />}>
              <Content panel={panel} />
            </Suspense>
          </Activity>
        )}
      </Guard>
    </div>
  );
}

function Content({ panel }: { panel: TreePanel }) {
  const { arrangement } = useArrangement();
  const kind = kindOf(panel);
  if (!kind) return <Notice title="This panel is newer than the cockpit">Update the hub to see it.</Notice>;
  return (
    <kind.Component
      panel={panel}
      onChange={(next) => arrangement.replace(panel.id, { ...next, id: panel.id } as TreePanel)}
    />
  );
}
