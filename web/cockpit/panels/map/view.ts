import type { Costmap, Point } from "../../../sdk/index.ts";

/** Pixels to the metre: from a site some kilometres wide, to a few centimetres. */
const MIN_SCALE = 0.05;
const MAX_SCALE = 2000;

/**
 * The map's point at the middle of the canvas, and the pixels to a metre. A canvas reckons in single
 * precision, so everything is made relative to this point before the canvas sees it.
 */
export interface View {
  x: number;
  y: number;
  scale: number;
}

/** Right and down from the middle of the canvas. */
export type Offset = [right: number, down: number];

export function toOffset(view: View, x: number, y: number): Offset {
  return [(x - view.x) * view.scale, (view.y - y) * view.scale];
}

export function toMap(view: View, [right, down]: Offset): Point {
  return { x: view.x + right / view.scale, y: view.y - down / view.scale };
}

export function panned(view: View, [right, down]: Offset): View {
  return { ...toMap(view, [-right, -down]), scale: view.scale };
}

/** The map's point under `about` stays where it is. */
export function zoomed(view: View, factor: number, about: Offset): View {
  const scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, view.scale * factor));
  return panned({ ...toMap(view, about), scale }, about);
}

/** Shows the whole grid, however it is turned. */
export function fitted({ w, h, res, origin: [x, y, yaw] }: Costmap, width: number, height: number): View {
  const [cos, sin] = [Math.cos(yaw) * res, Math.sin(yaw) * res];
  const across = Math.abs(w * cos) + Math.abs(h * sin);
  const along = Math.abs(w * sin) + Math.abs(h * cos);
  const scale = 0.92 * Math.min(width / across, height / along);
  return { x: x + (w * cos - h * sin) / 2, y: y + (w * sin + h * cos) / 2, scale };
}

/** The longest of 1, 2 or 5 times a power of ten metres that fits these pixels. */
export function roundLength(view: View, pixels: number): number {
  const metres = pixels / view.scale;
  const power = 10 ** Math.floor(Math.log10(metres));
  return Number((([5, 2].find((step) => step * power <= metres) ?? 1) * power).toPrecision(1));
}
