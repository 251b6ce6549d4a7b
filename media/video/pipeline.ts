import { every, onAbort } from "../../util/async/lifetime.ts";
import { newestOnly } from "../../util/async/newest.ts";
import { Value } from "../../util/async/value.ts";
import type { Clock } from "../../util/clock.ts";
import { RateMeter } from "../../util/rate-meter.ts";
import { CodecUnavailable } from "../codec/codec-process.ts";
import { HzLimit } from "../rate/hz-limit.ts";
import { BufferPool } from "./buffer-pool.ts";
import { CameraCodec, type Input, type Loaded } from "./camera-codec.ts";
import { isImageFile, pack, rawFormatOf } from "./formats.ts";
import { H264Reader } from "./h264.ts";
import { H264Input } from "./h264-input.ts";
import { encodeJpeg, sizeOfImage } from "./images.ts";
import { Passthrough } from "./passthrough.ts";
import { type Caps, type Picture, type RawPicture, withDefaults } from "./picture.ts";
import type { Rendition } from "./rendition.ts";
import { jpegOf, type Still, unpacked } from "./stills.ts";
import { type VideoCodec, videoCodecOf } from "./video-units.ts";

/** A paused camera's last picture is sent again, with its own time, so that a newcomer gets it and its age. */
const REPEAT_MS = 400;
/** No older frame is sent, new or repeated, so none can be taken for one of RTP's next period. */
export const MAX_FRAME_AGE_MS = 3_600_000;
const MAX_AHEAD_MS = 1000;
/** A camera takes its pictures in order, so a time this little before the last one is the jitter of its clock. */
const MAX_JITTER_MS = 50;
const ASK_FOR_KEY_MS = 500;

export interface PipelineOptions extends Caps {
  quality?: number;
  onKeyframeRequest?: () => void;
}

interface Output {
  /** Its number in the codec process. */
  stream: number;
  reader: H264Reader;
  passthrough: Passthrough;
}

/**
 * Makes one camera's pictures into the renditions that are watched. A picture is decoded once, and only if some
 * rendition wants a frame now. While one is in work, only the newest waits.
 */
export class Pipeline {
  /** The camera's own rate. */
  readonly hz = new RateMeter(3000);
  /** Whether any rendition is wanted. */
  readonly watched = new Value(false);
  /** Why its H.264 cannot pass through. Empty when it can. */
  readonly unfit = new Value("");
  /** Why it gives no H.264 at all on this machine. Empty when it does. */
  readonly noH264 = new Value("");
  /** The capture time of the newest picture within the cap on the rate. */
  readonly taken = new Value(-Infinity);
  readonly #options: PipelineOptions;
  readonly #now: Clock;
  readonly #onOutcome: (error?: unknown) => void;
  readonly #outputs = new Map<Rendition, Output>();
  readonly #hzLimit: HzLimit;
  readonly #pool = new BufferPool();
  readonly #h264: H264Input;
  readonly #encodeH264: (input: Input) => void;
  readonly #encodeJpeg: (input: Input) => void;
  readonly #codec: CameraCodec;
  #latest: { input: Input; arrivedMs: number } | undefined;
  #succeeded: Input | undefined;
  #askedMs = -Infinity;

  /** `now` is the robot's clock. `onOutcome` is told of each picture that went through, with no error, or did not. */
  constructor(
    options: PipelineOptions,
    now: Clock,
    signal: AbortSignal,
    onOutcome: (error?: unknown) => void,
  ) {
    this.#options = options;
    this.#now = now;
    this.#onOutcome = onOutcome;
    this.#hzLimit = new HzLimit(withDefaults(options).maxHz);
    this.#h264 = new H264Input(options);
    this.#codec = new CameraCodec(this.#h264, options, now, signal);
    const fail = (error: Error): void => {
      // Pages are told through `noH264`, and take JPEG, which only an H.264 camera cannot give without a decoder.
      if (signal.aborted || (error instanceof CodecUnavailable && this.#latest?.input.format !== "h264"))
        return;
      onOutcome(new Error(`a picture cannot be used: ${error.message}`));
    };
    this.#encodeH264 = newestOnly((input) => this.#makeH264(input), fail);
    this.#encodeJpeg = newestOnly((input) => this.#makeJpegs(input), fail);
  }

  /** Starts the codec process, which ends again if no picture comes to it. The camera stays closed. */
  prepare(keepMs?: number): void {
    this.#codec.start(keepMs);
  }

  /** Makes the rendition until the signal aborts. */
  add(rendition: Rendition, signal: AbortSignal): void {
    const taken = new Set([...this.#outputs.values()].map(({ stream }) => stream));
    let stream = 0;
    while (taken.has(stream)) stream++;
    this.#outputs.set(rendition, { stream, reader: new H264Reader(), passthrough: new Passthrough() });
    // It starts beside the source and the carrier, so that the first picture waits for only the slowest of them.
    if (!rendition.jpeg) this.prepare();
    every(REPEAT_MS, signal, () => this.#repeat());
    onAbort(signal, () => {
      this.#outputs.delete(rendition);
      this.#codec.closeStream(stream);
      if (this.#outputs.size === 0) this.interrupt();
      this.watched.set(this.#outputs.size > 0);
    });
    this.watched.set(this.#outputs.size > 0);
  }

  /** It copies what it keeps, and throws for a picture that cannot be used. */
  push(picture: Picture, givenMs: number | undefined): void {
    const nowMs = this.#now();
    const ageMs = nowMs - (givenMs ?? nowMs);
    if (!(ageMs >= -MAX_AHEAD_MS && ageMs <= MAX_FRAME_AGE_MS))
      throw new Error("a picture's capture time is not on the clock of monotonicMs, or is hours old");
    if (!(ArrayBuffer.isView(picture.data) && picture.data.BYTES_PER_ELEMENT === 1))
      throw new Error("a picture's data must be a Uint8Array");
    const [takenMs, lastMs] = [Math.min(nowMs, givenMs ?? nowMs), this.#latest?.input.captureMs ?? -Infinity];
    if (takenMs < lastMs - MAX_JITTER_MS) return this.#h264.interrupt();
    const captureMs = Math.max(takenMs, lastMs);
    const codec = videoCodecOf(picture.format);
    if (codec) return this.#pushH264(picture.data, codec, captureMs, nowMs);
    if (!this.#hzLimit.admits(nowMs)) return;
    const still: Still = isImageFile(picture)
      ? { format: "image", label: String(picture.format), data: new Uint8Array(picture.data) }
      : pack(picture as RawPicture, rawFormatOf(picture.format), this.#pool);
    for (const [rendition, { passthrough }] of this.#outputs) passthrough.encode(rendition);
    this.#take({ ...still, captureMs }, nowMs);
  }

  /** The source has stopped, and what it sends next does not follow from what it sent. */
  interrupt(): void {
    this.#h264.interrupt();
    this.hz.reset();
    if (this.#outputs.size > 0) return;
    this.#latest = undefined;
    this.#pool.clear();
  }

  /** Video of another codec goes the way of H.264 that cannot pass through. */
  #pushH264(data: Uint8Array, codec: VideoCodec, captureMs: number, nowMs: number): void {
    const unit = this.#h264.read(data, captureMs, codec);
    if (!unit) return this.#askForKey(nowMs);
    this.unfit.set(this.#h264.unfit);
    const canEncode = !this.#codec.unavailable;
    for (const [rendition, { passthrough }] of this.#outputs) {
      if (rendition.jpeg || this.#h264.unfit || (rendition.small && canEncode)) {
        passthrough.encode(rendition);
        if (this.#h264.needsKey) this.#askForKey(nowMs);
        continue;
      }
      const keyInMs = this.#options.onKeyframeRequest ? 0 : unit.keyInMs;
      if (passthrough.copies(rendition, { ...unit, keyInMs }, canEncode && !this.#h264.needsKey, nowMs)) {
        rendition.send(unit, nowMs);
        this.#onOutcome();
      }
      if (!passthrough.encoding && rendition.wantsKey(nowMs)) this.#askForKey(nowMs);
    }
    this.#take({ format: "h264", captureMs }, nowMs);
  }

  #askForKey(nowMs: number): void {
    if (nowMs - this.#askedMs < ASK_FOR_KEY_MS) return;
    this.#askedMs = nowMs;
    this.#options.onKeyframeRequest?.();
  }

  #take(input: Input, nowMs: number): void {
    const replaced = this.#latest?.input;
    this.#latest = { input, arrivedMs: nowMs };
    if (replaced && "width" in replaced) this.#pool.give(replaced.data);
    this.hz.note(nowMs);
    this.taken.set(input.captureMs);
    this.noH264.set(input.format === "h264" && !this.#h264.unfit ? "" : this.#codec.unavailable);
    this.#encodeH264(input);
    this.#encodeJpeg(input);
  }

  #repeat(): void {
    const [latest, nowMs] = [this.#latest, this.#now()];
    if (!latest || nowMs - latest.arrivedMs < REPEAT_MS || nowMs - latest.input.captureMs > MAX_FRAME_AGE_MS)
      return;
    latest.arrivedMs = nowMs - REPEAT_MS / 2;
    for (const [rendition, { passthrough }] of this.#outputs)
      if (!this.#codec.unavailable && rendition.wantsKey(nowMs)) passthrough.encode(rendition);
    this.#encodeH264(latest.input);
  }

  /** A repeated picture says nothing of the source, whose trouble must stay in view. */
  #succeed(input: Input): void {
    if (input !== this.#succeeded) this.#onOutcome();
    this.#succeeded = input;
  }

  /** The renditions that want a frame now, each with its bits. A main one goes first. */
  #due(jpeg: boolean): { rendition: Rendition; output: Output; bits: number }[] {
    return [...this.#outputs]
      .filter(([rendition, { passthrough }]) => rendition.jpeg === jpeg && passthrough.encoding)
      .map(([rendition, output]) => ({
        rendition,
        output,
        bits: rendition.frameBits(this.hz.perSecond, this.#now()),
      }))
      .filter(({ bits }) => bits > 0)
      .sort((a, b) => Number(a.rendition.small) - Number(b.rendition.small));
  }

  async #makeH264(input: Input): Promise<void> {
    const due = this.#codec.unavailable ? [] : this.#due(false);
    const loaded = due.length > 0 && (await this.#load(input));
    if (!loaded) return;
    for (const { rendition, output, bits } of due) {
      const size = rendition.sizeFor(loaded.picture, this.hz.perSecond, this.#now());
      const key = rendition.wantsKey(this.#now());
      const { picture, data } = await loaded.codec.call({
        op: "encode",
        stream: output.stream,
        ...size,
        bits,
        key,
        stored: rendition.stored,
      });
      const unit = output.reader.read(data);
      if (unit && picture && output.passthrough.encoding)
        rendition.send({ ...unit, captureMs: picture.captureMs }, this.#now());
    }
    this.#succeed(input);
  }

  async #makeJpegs(input: Input): Promise<void> {
    const due = this.#due(true);
    if (due.length === 0) return;
    const { quality } = this.#options;
    const sizeFor = (rendition: Rendition, own: { width: number; height: number }) =>
      rendition.sizeFor(own, this.hz.perSecond, this.#now());
    if (input.format === "h264") {
      const loaded = await this.#load(input);
      if (!loaded) return;
      for (const { rendition } of due) {
        const size = sizeFor(rendition, loaded.picture);
        const { picture, data } = await loaded.codec.call({ op: "rgb", ...size });
        const jpeg = await encodeJpeg({ layout: "rgb", ...size, data }, quality);
        if (picture) rendition.send({ ...jpeg, key: true, captureMs: picture.captureMs }, this.#now());
      }
    } else {
      using _ = this.#pool.hold(input.data);
      const still = await unpacked(input);
      const own = still.format === "image" ? await sizeOfImage(still.data) : still;
      for (const { rendition } of due) {
        const jpeg = await jpegOf(still, own, sizeFor(rendition, own), quality);
        rendition.send({ ...jpeg, key: true, captureMs: input.captureMs }, this.#now());
      }
    }
    this.#succeed(input);
  }

  async #load(input: Input): Promise<Loaded | undefined> {
    using _ = "data" in input ? this.#pool.hold(input.data) : undefined;
    return await this.#codec.load(input);
  }
}
