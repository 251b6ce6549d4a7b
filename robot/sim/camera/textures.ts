import type { SolidName } from "../map/world.ts";

/** A texture is this many texels square, and repeats. */
export const SIZE = 256;

/** Each level is half as fine as the one before, so that distant surfaces do not shimmer. */
export interface Texture {
  levels: Int32Array[];
  /** Metres that one repeat covers. */
  spanM: number;
}

type Colour = readonly [red: number, green: number, blue: number];
/** Both coordinates run from 0 to 1. On a wall, v runs upwards. */
type Painter = (u: number, v: number) => Colour;

export function pack([red, green, blue]: Colour): number {
  return Math.min(red, 255) | (Math.min(green, 255) << 8) | (Math.min(blue, 255) << 16);
}

const scale = ([red, green, blue]: Colour, by: number): Colour => [red * by, green * by, blue * by];
const fraction = (value: number): number => value - Math.floor(value);
const nearLine = (value: number, width: number): boolean => fraction(value + width / 2) < width;

function hash(x: number, y: number): number {
  const mixed = Math.imul(Math.imul(x, 374761393) + Math.imul(y, 668265263) + 1442695041, 1274126177);
  return (Math.imul(mixed ^ (mixed >>> 15), 2246822519) >>> 8) / 2 ** 24;
}

/** Smooth noise from 0 to 1 that repeats with the texture. */
function noise(u: number, v: number, across: number, up = across): number {
  const [x, y] = [Math.floor(u * across), Math.floor(v * up)];
  const ease = (t: number): number => t * t * (3 - 2 * t);
  const [s, t] = [ease(u * across - x), ease(v * up - y)];
  const row = (at: number): number =>
    hash(x % across, at % up) * (1 - s) + hash((x + 1) % across, at % up) * s;
  return row(y) * (1 - t) + row(y + 1) * t;
}

const grime = (u: number, v: number): number => 0.88 + 0.12 * noise(u, v, 6) + 0.08 * noise(u, v, 48);

const paving: Painter = (u, v) => {
  const slab = 0.93 + 0.12 * hash(Math.floor(u * 3), Math.floor(v * 3));
  const joint = nearLine(u * 3, 0.024) || nearLine(v * 3, 0.024);
  return scale([188, 182, 170], grime(u, v) * (joint ? 0.66 : slab));
};

/** The red byte is how much cloud there is. */
const clouds: Painter = (u, v) => {
  const density = [4, 8, 16, 32, 64].reduce((sum, cells) => sum + (noise(u, v, cells) * 2) / cells, 0);
  return [Math.max(0, density - 0.44) * 1000, 0, 0];
};

const container =
  (paint: Colour): Painter =>
  (u, v) => {
    const ribs = v < 0.05 || v > 0.95 ? 0.62 : 0.9 + 0.16 * Math.tanh(3 * Math.sin(u * 24 * Math.PI));
    const band = v > 0.7 && v < 0.78;
    return scale(band ? [232, 232, 224] : paint, ribs * (0.9 + 0.14 * noise(u, v, 32, 3)));
  };

const SURFACES: Record<Exclude<SolidName, "nothing">, [spanM: number, Painter]> = {
  wall: [
    1.6,
    (u, v) => {
      const paint: Colour = v < 0.1 ? [84, 90, 98] : v > 0.52 && v < 0.6 ? [28, 150, 160] : [226, 222, 212];
      return scale(paint, grime(u, v) * (nearLine(u, 0.012) || v > 0.96 ? 0.7 : 1));
    },
  ],
  brick: [
    1.6,
    (u, v) => {
      const course = Math.floor(v * 16);
      const along = u * 6 + (course % 2) / 2;
      if (nearLine(v * 16, 0.13) || nearLine(along, 0.05)) return [200, 190, 174];
      return scale([184, 98, 70], grime(u, v) * (0.8 + 0.3 * hash(Math.floor(along) % 6, course)));
    },
  ],
  crate: [
    0.9,
    (u, v) => {
      const inset = Math.min(0.5 - Math.abs(u - 0.5), 0.5 - Math.abs(v - 0.5), Math.abs(u - v) + 0.03);
      const plank = nearLine(v * 6, 0.06) ? 0.5 : 0.76 + 0.12 * hash(Math.floor(v * 6), 1);
      return scale(
        [222, 172, 108],
        (inset < 0.1 ? 1 : inset < 0.115 ? 0.5 : plank) * (0.86 + 0.2 * noise(u, v, 4, 96)),
      );
    },
  ],
  blue: [2.4, container([38, 112, 186])],
  red: [2.4, container([204, 74, 48])],
  green: [2.4, container([48, 142, 110])],
  bollard: [0.8, (u, v) => (fraction((u + v) * 4) < 0.5 ? [250, 200, 30] : [36, 36, 40])],
};

export const groundTexture = (): Texture => paint(2.4, paving);
export const cloudTexture = (): Texture => paint(6, clouds);
export const solidTexture = (name: keyof typeof SURFACES): Texture => paint(...SURFACES[name]);

function paint(spanM: number, painter: Painter): Texture {
  let level = new Int32Array(SIZE * SIZE).map((_, at) =>
    pack(painter((at % SIZE) / SIZE, Math.floor(at / SIZE) / SIZE)),
  );
  const levels = [level];
  for (let size = SIZE / 2; size >= 1; size /= 2) {
    const fine = level;
    level = new Int32Array(size * size).map((_, at) => {
      const corner = Math.floor(at / size) * size * 4 + (at % size) * 2;
      const [a = 0, b = 0, c = 0, d = 0] = [0, 1, size * 2, size * 2 + 1].map(
        (offset) => fine[corner + offset],
      );
      return blend(blend(a, b, 128), blend(c, d, 128), 128);
    });
    levels.push(level);
  }
  return { levels, spanM };
}

/** Mixes two packed colours, red and blue in one multiplication. `share` is b's, of 256. */
export function blend(a: number, b: number, share: number): number {
  return dim(a, 256 - share) + dim(b, share);
}

/** `light` is from 0 to 256. */
export function dim(colour: number, light: number): number {
  return (
    ((Math.imul(colour & 0xff00ff, light) >>> 8) & 0xff00ff) |
    ((Math.imul(colour & 0xff00, light) >>> 8) & 0xff00)
  );
}

/** The level whose texels are about the size of a pixel that covers `pixelM`. */
export function levelFor({ levels, spanM }: Texture, pixelM: number): { texels: Int32Array; size: number } {
  const index = Math.min(levels.length - 1, Math.max(0, Math.round(Math.log2((pixelM * SIZE) / spanM))));
  return { texels: levels[index] as Int32Array, size: SIZE >> index };
}
