export const FREE = 0;
export const OCCUPIED = 100;
export const UNKNOWN = 255;

export interface Point {
  x: number;
  y: number;
}

export interface Place extends Point {
  yaw: number;
}

/** An occupancy grid: 0 to 100 or UNKNOWN, row by row, from the corner at `origin`. */
export interface Grid {
  width: number;
  height: number;
  /** Metres a cell. */
  resolution: number;
  origin: Place;
  cells: Uint8Array;
}

export function wrapAngle(angle: number): number {
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

/** The simulation runs along the grid's own axes. This gives a place of it as the map's frame has it. */
export function toMapFrame({ origin }: Grid, { x, y, yaw = 0 }: Point & { yaw?: number }): Place {
  const [cos, sin] = [Math.cos(origin.yaw), Math.sin(origin.yaw)];
  return {
    x: origin.x + x * cos - y * sin,
    y: origin.y + x * sin + y * cos,
    yaw: wrapAngle(yaw + origin.yaw),
  };
}

export function fromMapFrame({ origin }: Grid, point: Point): Point {
  const [cos, sin] = [Math.cos(origin.yaw), Math.sin(origin.yaw)];
  const [x, y] = [point.x - origin.x, point.y - origin.y];
  return { x: x * cos + y * sin, y: y * cos - x * sin };
}

/** The index of the cell under a point, or -1 off the grid. */
export function cellAt({ width, height, resolution }: Grid, { x, y }: Point): number {
  const [column, row] = [Math.floor(x / resolution), Math.floor(y / resolution)];
  return column >= 0 && row >= 0 && column < width && row < height ? row * width + column : -1;
}

export function centreOf({ width, resolution }: Grid, cell: number): Point {
  return { x: ((cell % width) + 0.5) * resolution, y: (Math.floor(cell / width) + 0.5) * resolution };
}
