import { planesOf } from "./convert.ts";
import type { Pixels, Timed } from "./picture.ts";
import { drawStamp, STRIP_ROWS } from "./stamp.ts";

/** Adds the strip to pictures, in one buffer that it reuses. That starts at offset 0, as LiveKit's client needs. */
export class Stamper {
  #data = new Uint8Array();

  stamp(pixels: Timed<Pixels>): Pixels {
    const { layout, width } = pixels;
    const height = pixels.height + STRIP_ROWS;
    const bytes = layout === "i420" ? 1 : layout.length;
    const length = width * height * (layout === "i420" ? 1.5 : bytes);
    if (this.#data.length !== length) this.#data = new Uint8Array(length);
    const stamped = { layout, width, height, data: this.#data };

    if (layout === "i420") {
      const targets = planesOf(stamped);
      for (const [index, plane] of planesOf(pixels).entries())
        targets[index]?.fill(128, plane.length).set(plane);
    } else {
      this.#data.set(pixels.data);
    }
    const rowBytes = width * bytes;
    const start = rowBytes * pixels.height;
    drawStamp(this.#data.subarray(start, start + rowBytes), bytes, pixels.captureMs, pixels.height);
    for (let row = 1; row < STRIP_ROWS; row++)
      this.#data.copyWithin(start + row * rowBytes, start, start + rowBytes);
    return stamped;
  }
}
