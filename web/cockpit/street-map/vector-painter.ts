import { type Flavor, namedFlavor } from "@protomaps/basemaps";
import {
  GeomType,
  Labelers,
  LineLabelSymbolizer,
  LineSymbolizer,
  labelRules,
  type PaintRule,
  PolygonSymbolizer,
  paint,
  paintRules,
  TileCache,
  type TileSource,
  View,
} from "protomaps-leaflet";
import { TILE_PX } from "./geo.ts";
import type { TileAddress } from "./tile-messages.ts";

/** A data tile covers two by two of the screen's, as in protomaps-leaflet's own layer. */
const LEVEL_DIFFERENCE = 1;
/** Lines and labels reach this far into a neighbour. */
const MARGIN_PX = 16;
const MAX_LABELLED_TILES = 16;

/** The style is in the bundle, and its fonts are the system's. */
const FLAVOR: Flavor = {
  ...namedFlavor("dark"),
  // The stock colours are too close to tell a path from a wall in daylight.
  earth: "#151a21",
  buildings: "#3d4857",
  other: "#4a5563",
  minor_service: "#4a5563",
  minor_a: "#55606e",
  minor_b: "#55606e",
  major: "#6b7787",
  highway: "#8592a3",
  roads_label_minor: "#9aa7b6",
  roads_label_major: "#9aa7b6",
};
const PAINT_RULES: PaintRule[] = [
  ...paintRules(FLAVOR),
  // The style picks roads by `kind`, which older Protomaps schemas lack.
  {
    dataLayer: "roads",
    filter: (_zoom, { props }) => props.kind === undefined,
    symbolizer: new LineSymbolizer({ color: FLAVOR.major, width: 1.5 }),
  },
];
const STYLED_LAYERS = new Set(PAINT_RULES.map(({ dataLayer }) => dataLayer));
const LABEL_RULES = [
  ...labelRules(FLAVOR, "en"),
  // The street names of OpenMapTiles and of Shortbread.
  ...["transportation_name", "street_labels"].map((dataLayer) => ({
    dataLayer,
    minzoom: 15,
    symbolizer: new LineLabelSymbolizer({ font: "400 12px sans-serif", fill: "#9aa7b6" }),
  })),
];

/** Any other schema, such as a site's own plan, is drawn in outline. */
function plainRules(dataLayer: string): PaintRule[] {
  return [
    {
      dataLayer,
      filter: (_zoom, { geomType }) => geomType === GeomType.Polygon,
      symbolizer: new PolygonSymbolizer({ fill: "#8899aa22", stroke: "#55606e", width: 0.5 }),
    },
    {
      dataLayer,
      filter: (_zoom, { geomType }) => geomType === GeomType.Line,
      symbolizer: new LineSymbolizer({ color: "#6b7787", width: 1.5 }),
    },
  ];
}

/** A canvas in memory. One on the GPU would queue beside the page's video. */
function contextOf(sidePx: number): CanvasRenderingContext2D & { canvas: OffscreenCanvas } {
  return new OffscreenCanvas(sidePx, sidePx).getContext("2d", { willReadFrequently: true }) as never;
}

/** Returns what draws one tile of the screen. `onStale` is given tiles to draw again, as "x:y:z". */
export function vectorPainter(
  source: TileSource,
  options: { maxDataZoom: number; pixelRatio: number; onStale(tiles: Set<string>): void },
): (address: TileAddress) => Promise<ImageBitmap | undefined> {
  const view = new View(
    new TileCache(source, TILE_PX << LEVEL_DIFFERENCE),
    options.maxDataZoom,
    LEVEL_DIFFERENCE,
  );
  const labelers = new Labelers(contextOf(1), LABEL_RULES, MAX_LABELLED_TILES, options.onStale);
  return async (address) => {
    const tile = await view.getDisplayTile(address);
    if (tile.data.size === 0) return undefined;
    const tiles = new Map([["", [tile]]]);
    labelers.add(address.z, tiles);
    const context = contextOf(Math.round(TILE_PX * options.pixelRatio));
    const scale = context.canvas.width / TILE_PX;
    context.scale(scale, scale);
    context.fillStyle = FLAVOR.earth;
    context.fillRect(0, 0, TILE_PX, TILE_PX);
    const origin = Object.assign(tile.origin.clone(), { x: TILE_PX * address.x, y: TILE_PX * address.y });
    const box = {
      minX: origin.x - MARGIN_PX,
      minY: origin.y - MARGIN_PX,
      maxX: origin.x + TILE_PX + MARGIN_PX,
      maxY: origin.y + TILE_PX + MARGIN_PX,
    };
    const unstyled = [...tile.data.keys()].filter((layer) => !STYLED_LAYERS.has(layer));
    const rules = [...PAINT_RULES, ...unstyled.flatMap(plainRules)];
    paint(context, address.z, tiles, labelers.getIndex(address.z) ?? null, rules, box, origin, false);
    return context.canvas.transferToImageBitmap();
  };
}
