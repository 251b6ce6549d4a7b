import { type Coords, GridLayer, type Map as LeafletMap } from "leaflet";
import { gridAt } from "./geo.ts";

const TILE_PX = 256;
const LINE_COLOUR = "#28313d";
/** The grid is redrawn when its scale is off by more than this share. */
const TOLERANCE = 0.005;

/** Squares of a round number of metres. It lies under the tiles, so it also shows where they end. */
export class MetricGrid extends GridLayer {
  #latitude = 0;

  /** Makes the grid true at the map's centre, and returns a square's side in metres. */
  follow(map: LeafletMap): number {
    const [{ lat }, zoom] = [map.getCenter(), Math.round(map.getZoom())];
    if (Math.abs(gridAt(lat, zoom).stepPx / gridAt(this.#latitude, zoom).stepPx - 1) > TOLERANCE) {
      this.#latitude = lat;
      this.redraw();
    }
    return gridAt(this.#latitude, zoom).stepM;
  }

  protected override createTile({ x, y, z }: Coords): HTMLElement {
    const { stepPx } = gridAt(this.#latitude, z);
    const tile = document.createElement("div");
    const lines = (towards: string, index: number): string => {
      const first = (stepPx - ((index * TILE_PX) % stepPx)) % stepPx;
      const stops = [];
      for (let at = first; at < TILE_PX; at += stepPx) {
        const px = Math.floor(at);
        stops.push(`transparent ${px}px, ${LINE_COLOUR} ${px}px ${px + 1}px, transparent ${px + 1}px`);
      }
      return `linear-gradient(to ${towards}, ${stops.join(", ")})`;
    };
    tile.style.backgroundImage = `${lines("right", x)}, ${lines("bottom", y)}`;
    return tile;
  }
}
