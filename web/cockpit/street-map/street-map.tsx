import "leaflet/dist/leaflet.css";
import "../panels/stage.css";
import "./street-map.css";
import { LocateFixed, Minus, Plus } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { describeError, type Hub } from "../../sdk/index.ts";
import { Tool } from "../common/tool.tsx";
import { type MapContent, MapView, type ViewState } from "./map-view.ts";
import { addTiles, type TileStatus } from "./tile-layer.ts";

interface StreetMapProps {
  hub: Hub;
  content: MapContent;
  /** Laid over the map's upper left corner. */
  children?: ReactNode;
}

/** The desk's map and the cockpit's. */
export function StreetMap({ hub, content, children }: StreetMapProps) {
  const element = useRef<HTMLDivElement>(null);
  const view = useRef<MapView>(undefined);
  /** A panel that is out of sight ends its effects, and comes back where it was. */
  const viewState = useRef<ViewState>(undefined);
  const [gridM, setGridM] = useState<number>();
  const [tiles, setTiles] = useState<TileStatus>({});
  const showContent = useEffectEvent(() => view.current?.show(content));

  useEffect(() => {
    const life = new AbortController();
    const { signal } = life;
    const container = element.current as HTMLElement;
    // On a slow computer these steps together would hold up the drive commands.
    const open = async (): Promise<void> => {
      await nextTask(signal);
      const opened = new MapView(container, viewState.current, (state, stepM) => {
        if (state.zoom > 1) viewState.current = state;
        setGridM(stepM);
      });
      const sizes = new ResizeObserver(() => opened.resize());
      signal.addEventListener("abort", () => {
        sizes.disconnect();
        view.current = undefined;
        opened.map.remove();
      });
      await nextTask(signal);
      view.current = opened;
      showContent();
      sizes.observe(container);
      await nextTask(signal);
      opened.addGrid();
      await addTiles(opened.map, hub, signal, setTiles);
    };
    open().catch((error) => signal.aborted || setTiles({ problem: describeError(error) }));
    return () => life.abort();
  }, [hub]);
  useEffect(() => view.current?.show(content), [content]);

  const hasTiles = tiles.attribution !== undefined && !tiles.problem;
  return (
    <div className="stage street-map">
      <div ref={element} />
      <div className="street-notes">
        {children}
        {tiles.problem && <p>No street map: {tiles.problem}.</p>}
      </div>
      <div className="tools">
        <Tool icon={Plus} label="Zoom in" onClick={() => view.current?.map.zoomIn()} />
        <Tool icon={Minus} label="Zoom out" onClick={() => view.current?.map.zoomOut()} />
        <Tool icon={LocateFixed} label="Keep in view" onClick={() => view.current?.fit()} />
      </div>
      <p className="street-credit">
        {hasTiles
          ? tiles.attribution
          : gridM && content.robots.length > 0 && `Grid: ${describeLength(gridM)}`}
      </p>
    </div>
  );
}

function describeLength(metres: number): string {
  return metres >= 1000 ? `${metres / 1000} km` : `${Number(metres.toPrecision(1))} m`;
}

/** Lets the page's other tasks run, and throws if the signal has aborted meanwhile. */
async function nextTask(signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve));
  signal.throwIfAborted();
}
