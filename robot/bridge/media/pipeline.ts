import { Value } from "../../../lib/async/value.ts";
import { toPixels } from "../../../lib/video/convert.ts";
import type { Packed } from "../../../lib/video/formats.ts";
import {
  type Bounds,
  decodeImage,
  encodeJpeg,
  isJpeg,
  type Jpeg,
  resize,
  sizeOfImage,
  sizeWithin,
} from "../../../lib/video/images.ts";
import { newestOnly } from "../../../lib/video/newest.ts";
import type { Pixels, Timed } from "../../../lib/video/picture.ts";

export type Input = Timed<Packed | { format: "image"; data: Uint8Array }>;

export interface Outputs {
  wantsPixels(): boolean;
  wantsJpeg(): boolean;
  onJpeg(jpeg: Timed<Jpeg>): void;
  /** Undefined after a picture that went through. */
  onOutcome(error: Error | undefined): void;
}

/** Makes of each picture only what is wanted. Each stage works on one, and only the newest waits for it. */
export class Pipeline {
  /** The newest picture, for the track's encoders. */
  readonly pixels = new Value<Timed<Pixels> | undefined>(undefined);
  readonly push: (input: Input) => void;

  constructor(
    settings: Bounds & { quality?: number },
    { wantsPixels, wantsJpeg, onJpeg, onOutcome }: Outputs,
  ) {
    const compress = newestOnly<Timed<Pixels>>(async (pixels) => {
      onJpeg({ ...(await encodeJpeg(pixels, settings.quality)), captureMs: pixels.captureMs });
    }, onOutcome);

    this.push = newestOnly<Input>(async (input) => {
      const { captureMs, data } = input;
      let jpegIsMade = false;
      let pixels: Pixels | undefined;
      if (input.format === "image") {
        const size = await sizeOfImage(data);
        jpegIsMade = isJpeg(data) && size.width <= settings.maxWidth && size.height <= settings.maxHeight;
        if (jpegIsMade && wantsJpeg()) onJpeg({ ...size, data, captureMs });
        if (!jpegIsMade || wantsPixels()) pixels = await decodeImage(data, size, settings);
      } else {
        pixels = await resize(await toPixels(input), sizeWithin(input, settings));
      }
      if (pixels && wantsPixels()) this.pixels.set({ ...pixels, captureMs });
      if (pixels && !jpegIsMade && wantsJpeg()) compress({ ...pixels, captureMs });
      onOutcome(undefined);
    }, onOutcome);
  }
}
