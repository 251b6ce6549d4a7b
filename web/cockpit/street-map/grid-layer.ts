import { type Coords, GridLayer, type Map as LeafletMap } from "leaflet";
import { gridAt, TILE_PX } from "./geo.ts";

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
    // Plain boxes, since gradients are slow to draw without a GPU.
    for (const [side, index] of [
      ["left", x],
      ["top", y],
    ] as const) {
      for (let at = (stepPx - ((index * TILE_PX) % stepPx)) % stepPx; at < TILE_PX; at += stepPx) {
        const line = tile.appendChild(document.createElement("div"));
        line.className = `street-grid-${side}`;
        line.style[side] = `${Math.floor(at)}px`;
      }
    }
    return tile;
  }
}
