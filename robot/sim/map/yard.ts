import { type Grid, OCCUPIED } from "./grid.ts";
import { type SolidName, solidNamed, type World, worldOf } from "./world.ts";

const WIDTH_M = 26;
const DEPTH_M = 18;
const RESOLUTION_M = 0.05;

/** What, then the corner and the size in metres. */
const BOXES: [SolidName, x: number, y: number, width: number, depth: number][] = [
  ["wall", 0, 0, WIDTH_M, 0.2],
  ["wall", 0, DEPTH_M - 0.2, WIDTH_M, 0.2],
  ["wall", 0, 0, 0.2, DEPTH_M],
  ["wall", WIDTH_M - 0.2, 0, 0.2, DEPTH_M],
  // A roofless workshop, with a gate to the west and a door to the south.
  ["brick", 19, 6, 0.3, 2],
  ["brick", 19, 10, 0.3, 8],
  ["brick", 19, 6, 3.5, 0.3],
  ["brick", 24, 6, 2, 0.3],
  ["brick", 25.7, 6, 0.3, 12],
  ["brick", 19, 17.7, 7, 0.3],
  ["wall", 21.5, 13, 4.2, 0.2],
  ["blue", 7, 11.5, 6, 2.4],
  ["red", 10.5, 3.5, 6, 2.4],
  ["green", 14.7, 11.4, 2.4, 4.8],
  ["red", 1.8, 14, 3.6, 2.4],
  ["green", 1.8, 1.8, 2.4, 3.6],
  ["crate", 7.2, 6.3, 0.9, 0.9],
  ["crate", 8.1, 5.4, 0.9, 0.9],
  ["crate", 6.3, 2.7, 1.8, 0.9],
  ["crate", 10.8, 10.35, 0.9, 0.9],
  ["crate", 14.4, 6.3, 1.8, 0.9],
  ["crate", 9, 15.3, 1.8, 0.9],
  ["crate", 19.8, 1.8, 0.9, 1.8],
  ["crate", 23.4, 2.7, 0.9, 0.9],
  ["crate", 23.4, 9.9, 1.8, 1.8],
  ["crate", 22.5, 15.3, 0.9, 0.9],
  ["bollard", 6.4, 10.4, 0.15, 0.15],
  ["bollard", 8.4, 10.4, 0.15, 0.15],
  ["bollard", 10.5, 7.4, 0.15, 0.15],
  ["bollard", 12.5, 7.4, 0.15, 0.15],
  ["bollard", 18.5, 7.8, 0.15, 0.15],
  ["bollard", 18.5, 10.05, 0.15, 0.15],
];

/** The built-in map: a freight yard. The robot starts at (0, 0), facing along x down a clear lane of 22 m. */
export function yard(): World {
  const toCells = (metres: number): number => Math.round(metres / RESOLUTION_M);
  const [width, height] = [toCells(WIDTH_M), toCells(DEPTH_M)];
  const solids = new Uint8Array(width * height);
  for (const [name, x, y, wide, deep] of BOXES) {
    for (let row = toCells(y); row < toCells(y + deep); row++) {
      solids.fill(solidNamed(name), row * width + toCells(x), row * width + toCells(x + wide));
    }
  }
  const home = { x: 3.5, y: 9, yaw: 0 };
  const grid: Grid = {
    width,
    height,
    resolution: RESOLUTION_M,
    origin: { x: -home.x, y: -home.y, yaw: 0 },
    cells: solids.map((solid) => (solid ? OCCUPIED : 0)),
  };
  return worldOf(grid, { solids, home });
}
