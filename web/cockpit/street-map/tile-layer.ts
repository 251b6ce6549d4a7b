import {
  type Coords,
  type DoneCallback,
  GridLayer,
  type GridLayerOptions,
  type Map as LeafletMap,
  TileLayer,
} from "leaflet";
import type { Hub } from "../../sdk/index.ts";
import type { FromTileWorker, ToTileWorker } from "./tile-messages.ts";

export const MAX_ZOOM = 22;
/** Where the common raster servers end. Closer in, their tiles are enlarged. */
const TEMPLATE_RASTER_ZOOM = 19;
const MAX_PIXEL_RATIO = 2;
const OPTIONS = { maxZoom: MAX_ZOOM, zIndex: 2, updateWhenZooming: false } satisfies GridLayerOptions;

export interface TileStatus {
  /** Plain text. */
  attribution?: string;
  problem?: string;
}

/** Tiles that a worker draws. The page only shows each finished picture. */
class WorkerLayer extends GridLayer {
  readonly #post: (message: ToTileWorker) => void;
  readonly #tiles = new Map<number, { canvas: HTMLCanvasElement; done: DoneCallback | undefined }>();
  #lastId = 0;

  constructor(post: (message: ToTileWorker) => void, maxNativeZoom: number | undefined) {
    super({ ...OPTIONS, maxNativeZoom });
    this.#post = post;
    this.on("tileunload", ({ tile }) => {
      const id = Number(tile.dataset.tile);
      this.#tiles.delete(id);
      post({ kind: "drop", id });
    });
  }

  show({ id, picture, failed }: FromTileWorker & { kind: "tile" }): void {
    const tile = this.#tiles.get(id);
    if (!tile) return void picture?.close();
    if (picture) {
      Object.assign(tile.canvas, { width: picture.width, height: picture.height });
      tile.canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(picture);
    }
    tile.done?.(failed ? new Error("the tile cannot be read") : undefined, tile.canvas);
    tile.done = undefined;
  }

  protected override createTile({ x, y, z }: Coords, done: DoneCallback): HTMLElement {
    const [id, canvas] = [++this.#lastId, document.createElement("canvas")];
    canvas.dataset.tile = String(id);
    this.#tiles.set(id, { canvas, done });
    this.#post({ kind: "want", id, address: { x, y, z } });
    return canvas;
  }
}

/** Lays the hub's tiles on the map until the signal aborts. A hub with none causes no request to anyone else. */
export async function addTiles(
  map: LeafletMap,
  hub: Hub,
  signal: AbortSignal,
  report: (status: TileStatus) => void,
): Promise<void> {
  const { url, attribution } = await hub.mapTiles();
  if (!url || signal.aborted) return;
  const add = (layer: GridLayer, credit: string): void => {
    let [loaded, failed] = [0, 0];
    report({ attribution: credit });
    layer.on({
      loading() {
        [loaded, failed] = [0, 0];
      },
      tileload: () => loaded++,
      tileerror: () => failed++,
      load: () =>
        report({
          attribution: credit,
          problem: failed > 0 && loaded === 0 ? "no tile of this place could be loaded" : undefined,
        }),
    });
    layer.addTo(map);
  };
  const isHubFile = !/^https?:/i.test(url);
  if (url.includes("{z}") && !/\.(mvt|pbf)(\?|$)/.test(url))
    return add(new TileLayer(url, { ...OPTIONS, maxNativeZoom: TEMPLATE_RASTER_ZOOM }), attribution);

  const worker = new Worker(new URL("./tile-worker.ts", import.meta.url), { type: "module" });
  const post = (message: ToTileWorker): void => worker.postMessage(message);
  signal.addEventListener("abort", () => worker.terminate());
  let layer: WorkerLayer | undefined;
  worker.addEventListener("error", () => report({ problem: "the page's tile worker failed" }), { signal });
  const receive = ({ data: message }: MessageEvent<FromTileWorker>): void => {
    if (message.kind === "problem") report({ problem: message.problem });
    else if (message.kind === "tile") layer?.show(message);
    else {
      layer = new WorkerLayer(post, message.maxNativeZoom);
      add(layer, attribution || textOf(message.attribution));
    }
  };
  worker.addEventListener("message", receive, { signal });
  post({
    kind: "open",
    url: isHubFile ? `${hub.url}/${url}` : url,
    token: isHubFile ? hub.token : undefined,
    pixelRatio: Math.min(MAX_PIXEL_RATIO, devicePixelRatio),
  });
}

/** A parsed document runs no script and loads nothing. */
function textOf(html: string): string {
  return new DOMParser().parseFromString(html.slice(0, 2000), "text/html").body.textContent.trim();
}
