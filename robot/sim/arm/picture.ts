import { type Frame, seenFrom, type Vector } from "./frames.ts";

const NEAR_M = 0.01;

/** An RGBA picture on which flat convex polygons are painted, each over the last. A row of one is a single fill. */
export class Picture {
  readonly pixels: Int32Array;
  readonly #width: number;
  readonly #height: number;
  readonly #camera: Frame;
  /** In pixels. */
  readonly #focal: number;

  constructor(width: number, height: number, camera: Frame, fieldOfViewRad: number, background: Vector) {
    this.pixels = new Int32Array(width * height).fill(pack(background));
    this.#width = width;
    this.#height = height;
    this.#camera = camera;
    this.#focal = height / 2 / Math.tan(fieldOfViewRad / 2);
  }

  paint(corners: readonly Vector[], colour: Vector): void {
    const seen = clipToFront(corners.map((corner) => seenFrom(this.#camera, corner)));
    const xs = seen.map(([x, , z]) => this.#width / 2 + (x / z) * this.#focal);
    const ys = seen.map(([, y, z]) => this.#height / 2 + (y / z) * this.#focal);
    const packed = pack(colour);
    const end = Math.min(this.#height, Math.round(Math.max(...ys)));
    for (let row = Math.max(0, Math.round(Math.min(...ys))); row < end; row++) {
      let [left, right] = [this.#width, 0];
      for (let to = 0, from = seen.length - 1; to < seen.length; from = to++) {
        const share = (row + 0.5 - (ys[from] as number)) / ((ys[to] as number) - (ys[from] as number));
        if (!(share >= 0 && share <= 1)) continue;
        const x = Math.round((xs[from] as number) * (1 - share) + (xs[to] as number) * share);
        left = Math.min(left, Math.max(0, x));
        right = Math.max(right, Math.min(this.#width, x));
      }
      this.pixels.fill(packed, row * this.#width + left, row * this.#width + right);
    }
  }
}

function pack([red, green, blue]: Vector): number {
  return red | (green << 8) | (blue << 16) | (0xff << 24);
}

/** The part of a polygon that is in front of the camera. */
function clipToFront(corners: readonly Vector[]): Vector[] {
  return corners.flatMap((to, index) => {
    const from = corners.at(index - 1) as Vector;
    const kept = to[2] >= NEAR_M ? [to] : [];
    if (from[2] >= NEAR_M === to[2] >= NEAR_M) return kept;
    const share = (NEAR_M - from[2]) / (to[2] - from[2]);
    const crossing: Vector = [
      from[0] + (to[0] - from[0]) * share,
      from[1] + (to[1] - from[1]) * share,
      NEAR_M,
    ];
    return [crossing, ...kept];
  });
}
