/** What the page and its tile worker say to each other. */
export interface TileAddress {
  z: number;
  x: number;
  y: number;
}

export type ToTileWorker =
  /** First, and once. `token` is given only for the hub's own file. */
  | { kind: "open"; url: string; token: string | undefined; pixelRatio: number }
  | { kind: "want"; id: number; address: TileAddress }
  | { kind: "drop"; id: number };

export type FromTileWorker =
  /** `attribution` is the archive's own, which may be HTML. */
  | { kind: "opened"; maxNativeZoom: number | undefined; attribution: string }
  /** It comes again when a neighbour's label reaches into the tile. Without a picture, the source has nothing there. */
  | { kind: "tile"; id: number; picture: ImageBitmap | undefined; failed?: boolean }
  | { kind: "problem"; problem: string };
