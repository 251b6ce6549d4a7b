/** Fetches, decodes and draws tiles off the page's thread, which sends the drive commands. */
import { FetchSource, PMTiles, TileType } from "pmtiles";
import { PmtilesSource, toIndex, ZxySource } from "protomaps-leaflet";
import type { FromTileWorker, TileAddress, ToTileWorker } from "./tile-messages.ts";
import { vectorPainter } from "./vector-painter.ts";

/** Over plain HTTP a browser has six connections to the hub, and a stop must find one free. */
const AT_ONCE = 2;
/** An address does not say how deep its vector tiles go, and the common sets all reach this. */
const TEMPLATE_DATA_ZOOM = 14;
const RASTER: TileType[] = [TileType.Png, TileType.Jpeg, TileType.Webp, TileType.Avif];

type Draw = (address: TileAddress) => Promise<ImageBitmap | undefined>;

const wanted = new Map<number, TileAddress>();
const due = new Set<number>();
let draw: Draw | undefined;
let working = 0;

function tell(message: FromTileWorker, transfer: Transferable[] = []): void {
  postMessage(message, { transfer });
}

function onStale(tiles: Set<string>): void {
  for (const [id, address] of wanted) if (tiles.has(toIndex(address))) due.add(id);
}

async function open({ url, token, pixelRatio }: ToTileWorker & { kind: "open" }): Promise<Draw> {
  if (url.includes("{z}")) {
    tell({ kind: "opened", maxNativeZoom: undefined, attribution: "" });
    return vectorPainter(new ZxySource(url, false), { maxDataZoom: TEMPLATE_DATA_ZOOM, pixelRatio, onStale });
  }
  const archive = new PMTiles(
    new FetchSource(url, new Headers(token ? { authorization: `Bearer ${token}` } : {})),
  );
  const { tileType, maxZoom } = await archive.getHeader();
  const isRaster = RASTER.includes(tileType);
  if (!isRaster && tileType !== TileType.Mvt)
    throw new Error("the archive holds neither pictures nor MVT tiles");
  const { attribution } = ((await archive.getMetadata().catch(() => undefined)) ?? {}) as {
    attribution?: unknown;
  };
  tell({
    kind: "opened",
    maxNativeZoom: isRaster ? maxZoom : undefined,
    attribution: typeof attribution === "string" ? attribution : "",
  });
  // protomaps-leaflet has the types of an older pmtiles, and calls only getZxy.
  if (!isRaster)
    return vectorPainter(new PmtilesSource(archive as never, false), {
      maxDataZoom: maxZoom,
      pixelRatio,
      onStale,
    });
  return async ({ z, x, y }) => {
    const tile = await archive.getZxy(z, x, y);
    return tile && createImageBitmap(new Blob([tile.data]));
  };
}

async function work(): Promise<void> {
  if (!draw || working >= AT_ONCE) return;
  working++;
  for (const id of due) {
    due.delete(id);
    try {
      const picture = await draw(wanted.get(id) as TileAddress);
      tell({ kind: "tile", id, picture }, picture && [picture]);
    } catch {
      tell({ kind: "tile", id, picture: undefined, failed: true });
    }
  }
  working--;
}

addEventListener("message", ({ data: message }: MessageEvent<ToTileWorker>) => {
  if (message.kind === "open") {
    open(message).then(
      (opened) => {
        draw = opened;
      },
      (error: Error) => tell({ kind: "problem", problem: error.message }),
    );
  } else if (message.kind === "want") {
    wanted.set(message.id, message.address);
    due.add(message.id);
    void work();
  } else {
    wanted.delete(message.id);
    due.delete(message.id);
  }
});
