import { within } from "../../../lib/async/lifetime.ts";
import { Value } from "../../../lib/async/value.ts";
import { H264Decoder } from "../../../lib/video/decoder.ts";
import { type AccessUnit, H264Reader } from "../../../lib/video/h264.ts";
import type { Pixels, Timed } from "../../../lib/video/picture.ts";
import type { CameraOptions } from "./types.ts";

/** Bounds what is kept since the last keyframe. */
const MAX_KEPT_UNITS = 600;
const MAX_KEPT_BYTES = 16 * 2 ** 20;

export interface H264Outputs {
  /** Whether anything needs the pictures decoded. */
  wantsPixels(): boolean;
  onPixels(pixels: Timed<Pixels>): void;
  onError(error: Error): void;
}

/** A camera's H.264: kept since the last keyframe for the track, and decoded only while that is needed. */
export class H264Input {
  readonly units = new Value<Timed<AccessUnit>[]>([]);
  /** Why it cannot pass through. Empty when it can. */
  readonly unfit = new Value("");
  readonly #options: CameraOptions;
  readonly #outputs: H264Outputs;
  readonly #signal: AbortSignal;
  readonly #reader = new H264Reader();
  #keptBytes = 0;
  #decoding: { life: AbortController; decoder: H264Decoder } | undefined;

  /** The caps that count here are those that the user has set. */
  constructor(options: CameraOptions, outputs: H264Outputs, signal: AbortSignal) {
    this.#options = options;
    this.#outputs = outputs;
    this.#signal = signal;
  }

  get decoding(): boolean {
    return this.#decoding !== undefined;
  }

  requestKeyframe(): void {
    try {
      this.#options.onKeyframeRequest?.();
    } catch (error) {
      this.#outputs.onError(error as Error);
    }
  }

  push(data: Uint8Array, captureMs: number): void {
    const read = this.#reader.read(data);
    if (!read) return;
    const unit = { ...read, captureMs };
    const { maxWidth = Infinity, maxHeight = Infinity } = this.#options;
    const tooLarge = unit.width > maxWidth || unit.height > maxHeight;
    this.unfit.set(
      unit.unfit || (tooLarge ? `at ${unit.width} × ${unit.height} it is larger than its cap` : ""),
    );

    const kept = this.units.get();
    if (kept.length === 0 && !unit.key) return this.requestKeyframe();
    const room = kept[0]?.key && kept.length < MAX_KEPT_UNITS && this.#keptBytes < MAX_KEPT_BYTES;
    const fresh = unit.key || !room;
    this.#keptBytes = (fresh ? 0 : this.#keptBytes) + unit.data.length;
    this.units.set(fresh ? [unit] : [...kept, unit]);
    this.#decode(unit);
  }

  /** After a gap, nothing decodes until the next keyframe. */
  rest(): void {
    this.units.set([]);
    this.#stopDecoding();
  }

  #decode(unit: Timed<AccessUnit>): void {
    const { wantsPixels, onPixels, onError } = this.#outputs;
    if (!wantsPixels()) return this.#stopDecoding();
    if (this.#decoding) return this.#decoding.decoder.push([unit]);
    const life = within(this.#signal);
    // What was kept only brings the decoder up to now.
    const onPicture = (pixels: Timed<Pixels>): unknown =>
      pixels.captureMs >= unit.captureMs && onPixels(pixels);
    this.#decoding = { life, decoder: new H264Decoder(life.signal, onPicture, onError) };
    this.#decoding.decoder.push(this.units.get());
  }

  #stopDecoding(): void {
    this.#decoding?.life.abort();
    this.#decoding = undefined;
  }
}
