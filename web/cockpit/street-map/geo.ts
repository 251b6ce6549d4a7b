/** The street map's arithmetic. Degrees throughout. */
export interface Position {
  latitude: number;
  longitude: number;
}

const EQUATOR_M = 40_075_016.686;
export const TILE_PX = 256;
const MIN_GRID_PX = 56;
/** Where the Mercator projection ends. */
const MAX_LATITUDE = 85.05;

/** The same meridian, as the number closest to `near`. The map repeats, so 181 is beside 179 and -179 is a world away. */
export function nearestLongitude(longitude: number, near: number): number {
  return longitude + 360 * Math.round((near - longitude) / 360);
}

/** The smallest box around the positions. It leaves out the widest gap between them, so its east may be past 180. */
export function boundsOf(
  positions: Position[],
): [[south: number, west: number], [north: number, east: number]] | undefined {
  const longitudes = positions.map(({ longitude }) => nearestLongitude(longitude, 0)).sort((a, b) => a - b);
  let [west, east] = [longitudes[0], longitudes.at(-1)];
  if (west === undefined || east === undefined) return undefined;
  for (const [index, after] of longitudes.entries()) {
    const before = longitudes[index - 1];
    if (before !== undefined && before + 360 - after < east - west) [west, east] = [after, before + 360];
  }
  const latitudes = positions.map(({ latitude }) => latitude).sort((a, b) => a - b);
  return [
    [latitudes[0] as number, west],
    [latitudes.at(-1) as number, east],
  ];
}

function shrinkAt(latitude: number): number {
  return Math.cos((Math.min(MAX_LATITUDE, Math.abs(latitude)) * Math.PI) / 180);
}

/** A grid of 1, 2 or 5 times a power of ten metres, true at this latitude. */
export function gridAt(latitude: number, zoom: number): { stepM: number; stepPx: number } {
  const pixelM = (EQUATOR_M * shrinkAt(latitude)) / (TILE_PX * 2 ** zoom);
  const power = 10 ** Math.floor(Math.log10(MIN_GRID_PX * pixelM));
  const stepM = ([1, 2, 5].find((times) => times * power >= MIN_GRID_PX * pixelM) ?? 10) * power;
  return { stepM, stepPx: stepM / pixelM };
}

/** For positions that are close together. */
export function metresBetween(a: Position, b: Position): number {
  const east = (nearestLongitude(b.longitude, a.longitude) - a.longitude) * shrinkAt(a.latitude);
  return (Math.hypot(east, b.latitude - a.latitude) * EQUATOR_M) / 360;
}

export function describePosition({ latitude, longitude }: Position): string {
  return `${latitude.toFixed(6)}, ${longitude.toFixed(6)}`;
}
