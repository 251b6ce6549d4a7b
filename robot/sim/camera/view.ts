import type { CameraGeometry } from "../../index.ts";
import type { Place } from "../map/grid.ts";
import { castRay } from "../map/rays.ts";
import { SOLIDS, type World } from "../map/world.ts";
import { Lighting, SHADE } from "./lighting.ts";
import {
  blend,
  cloudTexture,
  dim,
  groundTexture,
  levelFor,
  pack,
  solidTexture,
  type Texture,
} from "./textures.ts";

const EYE_M = 0.6;
const FIELD_OF_VIEW_RAD = 1.4;
const SIGHT_M = 40;
const CLOUD_HEIGHT_M = 2;
const WIND_M_S = 0.15;
/** The ground's light is sampled once in this many pixels. */
const SPAN = 8;
const OPAQUE = 0xff << 24;
const HAZE = pack([206, 220, 232]);
const ZENITH = pack([58, 124, 208]);
const WHITE = pack([255, 255, 255]);

/** While the head looks straight ahead. */
export const GEOMETRY: CameraGeometry = {
  mount: [0, 0, EYE_M, 0, 0, 0, 1],
  fovDegrees: (FIELD_OF_VIEW_RAD * 180) / Math.PI,
};

/** The robot's camera: a ray caster, with the sky and the ground drawn by rows and the solids by columns. */
export class View {
  readonly #world: World;
  readonly #width: number;
  readonly #height: number;
  /** In pixels. */
  readonly #focal: number;
  readonly #lighting: Lighting;
  readonly #ground = groundTexture();
  readonly #clouds = cloudTexture();
  readonly #surfaces: Texture[] = [];
  readonly #tallestM: number;
  readonly #pixels: Int32Array;

  constructor(world: World, width: number, height: number) {
    this.#world = world;
    this.#width = width;
    this.#height = height;
    this.#focal = width / 2 / Math.tan(FIELD_OF_VIEW_RAD / 2);
    this.#lighting = new Lighting(world);
    SOLIDS.forEach(({ name }, solid) => {
      if (name !== "nothing" && world.solids.includes(solid)) this.#surfaces[solid] = solidTexture(name);
    });
    this.#tallestM = Math.max(
      0,
      ...SOLIDS.filter((_, solid) => this.#surfaces[solid]).map(({ heightM }) => heightM),
    );
    this.#pixels = new Int32Array(width * height);
  }

  /** RGBA. The next call overwrites it, since a new buffer for each frame keeps the garbage collector busy. */
  render(place: Place, seconds: number): Uint8Array {
    const pixels = this.#pixels;
    for (let row = 0; row < this.#height; row++) {
      const below = row + 0.5 - (this.#height >> 1);
      if (below < 0) this.#skyRow(pixels, row, -below, place.yaw, seconds);
      else this.#groundRow(pixels, row, below, place);
    }
    for (let column = 0; column < this.#width; column++) this.#solidColumn(pixels, column, place);
    this.#spinner(pixels, seconds);
    return new Uint8Array(pixels.buffer);
  }

  /** Where a row of pixels meets a level plane: the first pixel's offset, and the step to the next, in metres. */
  #sweep(distance: number, yaw: number): [x: number, y: number, stepX: number, stepY: number] {
    const [cos, sin, step] = [Math.cos(yaw), Math.sin(yaw), distance / this.#focal];
    const left = (step * this.#width) / 2;
    return [distance * cos - left * sin, distance * sin + left * cos, step * sin, -step * cos];
  }

  #skyRow(pixels: Int32Array, row: number, above: number, yaw: number, seconds: number): void {
    const rise = above / this.#focal;
    const blue = blend(HAZE, ZENITH, Math.min(256, 340 * rise ** 0.7) | 0);
    const cover = Math.min(256, 900 * rise) | 0;
    const { texels, size } = levelFor(this.#clouds, 0);
    const scale = size / this.#clouds.spanM;
    const [x, y, stepX, stepY] = this.#sweep(CLOUD_HEIGHT_M / (rise + 0.25), yaw);
    const texel = (u: number, v: number): number =>
      texels[(v & (size - 1)) * size + (u & (size - 1))] as number;
    // Clouds are soft, so one sample serves four pixels.
    for (let column = 0; column < this.#width; column += 4) {
      const u = (x + stepX * column) * scale * 256;
      const v = (y + stepY * column + seconds * WIND_M_S) * scale * 256;
      const near = blend(texel(u >> 8, v >> 8), texel((u >> 8) + 1, v >> 8), u & 255);
      const far = blend(texel(u >> 8, (v >> 8) + 1), texel((u >> 8) + 1, (v >> 8) + 1), u & 255);
      const colour = OPAQUE | blend(blue, WHITE, (blend(near, far, v & 255) * cover) >> 8);
      const end = row * this.#width + Math.min(column + 4, this.#width);
      for (let at = row * this.#width + column; at < end; at++) pixels[at] = colour;
    }
  }

  #groundRow(pixels: Int32Array, row: number, below: number, place: Place): void {
    const distance = (EYE_M * this.#focal) / below;
    const [offsetX, offsetY, stepX, stepY] = this.#sweep(distance, place.yaw);
    const [x, y] = [place.x + offsetX, place.y + offsetY];
    const { texels, size } = levelFor(this.#ground, distance / Math.sqrt(this.#focal * below));
    const haze = hazeAt(distance);
    const base = OPAQUE | dim(HAZE, haze);
    // Texel coordinates and light are fixed-point numbers, with 16 and 8 bits of fraction.
    const scale = (size / this.#ground.spanM) * 65536;
    let [u, v] = [(x * scale) | 0, (y * scale) | 0];
    const [stepU, stepV, mask] = [(stepX * scale) | 0, (stepY * scale) | 0, size - 1];
    let light = (this.#lighting.onGround(x, y) * (256 - haze)) | 0;
    for (let column = 0; column < this.#width; column += SPAN) {
      const next = this.#lighting.onGround(x + stepX * (column + SPAN), y + stepY * (column + SPAN));
      const stepLight = ((next * (256 - haze) - light) / SPAN) | 0;
      const end = row * this.#width + Math.min(column + SPAN, this.#width);
      for (let at = row * this.#width + column; at < end; at++) {
        pixels[at] = base + dim(texels[((v >> 16) & mask) * size + ((u >> 16) & mask)] as number, light >> 8);
        u = (u + stepU) | 0;
        v = (v + stepV) | 0;
        light += stepLight;
      }
    }
  }

  /** Draws from near to far, each solid above the last. */
  #solidColumn(pixels: Int32Array, column: number, place: Place): void {
    const [width, horizon] = [this.#width, this.#height >> 1];
    const aside = (width / 2 - column - 0.5) / this.#focal;
    const [cos, sin] = [Math.cos(place.yaw), Math.sin(place.yaw)];
    const ray = { x: cos - aside * sin, y: sin + aside * cos };
    let [drawnTo, tallestM] = [this.#height, 0];
    castRay(this.#world, place, ray, SIGHT_M, (cell, distance, before, acrossX) => {
      const solid = this.#world.solids[cell] as number;
      const heightM = SOLIDS[solid]?.heightM ?? 0;
      if (heightM <= tallestM) return false;
      tallestM = heightM;
      const pixelM = Math.max(distance, 0.01) / this.#focal;
      const top = Math.max(0, Math.round(horizon - (heightM - EYE_M) / pixelM));
      const bottom = Math.min(drawnTo, Math.round(horizon + EYE_M / pixelM));
      const surface = this.#surfaces[solid] as Texture;
      const { texels, size } = levelFor(surface, pixelM / Math.sqrt(Math.abs(acrossX ? ray.x : ray.y)));
      const scale = size / surface.spanM;
      const u = ((acrossX ? place.y + ray.y * distance : place.x + ray.x * distance) * scale) & (size - 1);
      const haze = hazeAt(distance);
      const base = OPAQUE | dim(HAZE, haze);
      const lit = (this.#lighting.onFace(before) * (256 - haze)) | 0;
      const shaded = Math.min(lit, SHADE * (256 - haze)) | 0;
      const shadowRow = (horizon - ((this.#lighting.shadows[before] as number) - EYE_M) / pixelM) | 0;
      const stepV = (pixelM * scale * 65536) | 0;
      let v = ((Math.min(heightM, EYE_M + (horizon - top - 0.5) * pixelM) * scale * 65536) | 0) - 1;
      for (let row = top; row < bottom; row++) {
        const texel = texels[((v >> 16) & (size - 1)) * size + u] as number;
        pixels[row * width + column] = base + dim(texel, row > shadowRow ? shaded : lit);
        v -= stepV;
      }
      drawnTo = Math.min(drawnTo, top);
      return drawnTo === 0 || heightM === this.#tallestM;
    });
  }

  /** A ring with a running light, which shows that the picture is live even with a wall filling it. */
  #spinner(pixels: Int32Array, seconds: number): void {
    const radius = Math.max(4, Math.round(Math.min(this.#width, this.#height) / 36));
    const centre = (this.#height - 2 * radius) * this.#width + this.#width - 2 * radius;
    for (let y = -radius; y <= radius; y++) {
      for (let x = -radius; x <= radius; x++) {
        const ink = Math.min(1, radius * 0.25 - Math.abs(Math.hypot(x, y) - radius * 0.75));
        if (ink <= 0) continue;
        const lag = (seconds + 1 - Math.atan2(y, x) / (2 * Math.PI)) % 1;
        const at = centre + y * this.#width + x;
        pixels[at] = OPAQUE | blend(pixels[at] as number, dim(WHITE, 256 - lag * 200), (ink * 256) | 0);
      }
    }
  }
}

/** How much of 256 the haze takes. */
function hazeAt(distanceM: number): number {
  return (256 * (1 - Math.exp(-distanceM / 70))) | 0;
}
