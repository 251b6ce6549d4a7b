import { SOLIDS, type World } from "../map/world.ts";

/** How far a shadow's edge falls for each metre from what casts it. The sun stands towards -x, -y. */
const SUN_SLOPE = 1.15;
export const SHADE = 0.6;

/** The sun and the sky's light, worked out once for a map. */
export class Lighting {
  /** For each cell, the height in metres below which it lies in shadow. */
  readonly shadows: Float32Array;
  readonly #ground: Uint8Array;
  readonly #world: World;

  constructor(world: World) {
    const { grid, solids, clearance } = world;
    const drop = grid.resolution * Math.SQRT2 * SUN_SLOPE;
    const shadows = new Float32Array(solids.length);
    solids.forEach((solid, cell) => {
      const sunward = cell % grid.width === 0 ? 0 : (shadows[cell - grid.width - 1] ?? 0);
      shadows[cell] = Math.max(SOLIDS[solid]?.heightM ?? 0, sunward - drop);
    });
    this.#ground = solids.map((_, cell) => {
      const sun = 1 - (1 - SHADE) * Math.min(1, (shadows[cell] as number) / 0.25);
      return 255 * sun * (1 - 0.35 * Math.exp(-(clearance[cell] as number) / 0.2));
    });
    this.shadows = shadows;
    this.#world = world;
  }

  /** From 0 to 255, smooth between cells. */
  onGround(xM: number, yM: number): number {
    const { width, height, resolution } = this.#world.grid;
    const [x, y] = [xM / resolution - 0.5, yM / resolution - 0.5];
    if (!(x >= 0 && y >= 0 && x < width - 1 && y < height - 1)) return 255 * SHADE;
    const cell = (y | 0) * width + (x | 0);
    const s = x - (x | 0);
    const t = y - (y | 0);
    const light = this.#ground;
    const near = (light[cell] as number) * (1 - s) + (light[cell + 1] as number) * s;
    const far = (light[cell + width] as number) * (1 - s) + (light[cell + width + 1] as number) * s;
    return near * (1 - t) + far * t;
  }

  /** From 0 to 1, for the face beside a free cell. It faces away from the solids around, so a stepped wall is lit as one. */
  onFace(cell: number): number {
    const { grid, solids } = this.#world;
    let [x, y] = [0, 0];
    for (let row = -2; row <= 2; row++) {
      for (let column = -2; column <= 2; column++) {
        if (!solids[cell + row * grid.width + column]) continue;
        x += column;
        y += row;
      }
    }
    const sunward = (0.85 * x + 0.5 * y) / (Math.hypot(x, y) || 1);
    return Math.min(1, 0.78 + 0.24 * sunward);
  }
}
