import { ROBOT_RADIUS_M } from "../drive.ts";
import { centreOf, FREE, type Grid, OCCUPIED, type Place, type Point, UNKNOWN } from "./grid.ts";
import { rangeTo } from "./rays.ts";

/** What stands on a cell. The index is what `World.solids` holds; all are taller than the camera and the lidar. */
export const SOLIDS = [
  { name: "nothing", heightM: 0 },
  { name: "wall", heightM: 1.6 },
  { name: "brick", heightM: 3.2 },
  { name: "crate", heightM: 0.9 },
  { name: "blue", heightM: 2.4 },
  { name: "red", heightM: 2.4 },
  { name: "green", heightM: 2.4 },
  { name: "bollard", heightM: 0.8 },
] as const;

export type SolidName = (typeof SOLIDS)[number]["name"];

const SPECK_M2 = 0.25;

export interface World {
  grid: Grid;
  solids: Uint8Array;
  /** Metres from each cell to the nearest solid, or to the map's edge. */
  clearance: Float32Array;
  /** How near to a solid the robot's centre can come. */
  radiusM: number;
  home: Place;
}

export function solidNamed(name: SolidName): number {
  return SOLIDS.findIndex((solid) => solid.name === name);
}

export function worldOf(grid: Grid, built?: { solids: Uint8Array; home: Place }): World {
  const solids = built?.solids ?? wallsOf(grid);
  const clearance = distancesTo(grid, (cell) => solids[cell] !== 0);
  if (built) return { grid, clearance, radiusM: ROBOT_RADIUS_M, ...built };
  const cell = roomiestCell(grid);
  const place = centreOf(grid, cell);
  const home = { ...place, yaw: longestView({ grid, solids }, place) };
  return { grid, solids, clearance, home, radiusM: Math.min(ROBOT_RADIUS_M, clearance[cell] as number) };
}

/** Occupied cells and unexplored areas become walls. Costly cells, and specks that a scan missed, are ground. */
function wallsOf({ cells, width, resolution }: Grid): Uint8Array {
  const wall = solidNamed("wall");
  const solids = cells.map((cost) => (cost === OCCUPIED ? wall : 0));
  const seen = new Uint8Array(cells.length);
  const area = new Int32Array(cells.length);
  let size = 0;
  const visit = (cell: number): void => {
    if (cells[cell] !== UNKNOWN || seen[cell]) return;
    seen[cell] = 1;
    area[size++] = cell;
  };
  for (let first = 0; first < cells.length; first++) {
    size = 0;
    visit(first);
    for (let index = 0; index < size; index++) {
      const cell = area[index] as number;
      if (cell % width > 0) visit(cell - 1);
      if (cell % width < width - 1) visit(cell + 1);
      visit(cell - width);
      visit(cell + width);
    }
    if (size * resolution ** 2 > SPECK_M2) for (const cell of area.subarray(0, size)) solids[cell] = wall;
  }
  return solids;
}

/** Two sweeps of a chamfer transform, which is within 8% of the true distance. */
function distancesTo({ width, height, resolution }: Grid, isTarget: (cell: number) => boolean): Float32Array {
  const distances = new Float32Array(width * height).map((_, cell) => (isTarget(cell) ? 0 : Infinity));
  const at = (column: number, row: number): number =>
    column < 0 || row < 0 || column >= width || row >= height
      ? 0
      : (distances[row * width + column] as number);
  for (const step of [1, -1]) {
    for (let row = step > 0 ? 0 : height - 1; row >= 0 && row < height; row += step) {
      for (let column = step > 0 ? 0 : width - 1; column >= 0 && column < width; column += step) {
        const straight = Math.min(at(column - step, row), at(column, row - step)) + resolution;
        const slanted =
          Math.min(at(column - 1, row - step), at(column + 1, row - step)) + resolution * Math.SQRT2;
        distances[row * width + column] = Math.min(at(column, row), straight, slanted);
      }
    }
  }
  return distances;
}

/** The cell furthest from walls and unknown ground, among the cheapest that the map has. */
function roomiestCell(grid: Grid): number {
  const cheapest = grid.cells.reduce((least, cost) => Math.min(least, cost));
  if (cheapest >= OCCUPIED) throw new Error(`the map has no free cell (cost ${FREE} to 99) to start on`);
  const room = distancesTo(grid, (cell) => (grid.cells[cell] as number) >= OCCUPIED);
  let best = grid.cells.indexOf(cheapest);
  room.forEach((metres, cell) => {
    if (grid.cells[cell] === cheapest && metres > (room[best] as number)) best = cell;
  });
  return best;
}

/** The heading with the most room for the robot's width, so that the first press of W goes somewhere. */
function longestView(world: Pick<World, "grid" | "solids">, place: Point): number {
  const headings = Array.from({ length: 72 }, (_, index) => (index / 36 - 1) * Math.PI);
  const views = headings.map((yaw) =>
    Math.min(...[-0.1, -0.05, 0, 0.05, 0.1].map((aside) => rangeTo(world, place, yaw + aside, 10))),
  );
  return headings[views.indexOf(Math.max(...views))] as number;
}
