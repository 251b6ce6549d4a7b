import { Leg } from "../../protocol/gen/reins/v1/camera_pb.ts";
import { RateMeter } from "../../util/rate-meter.ts";
import type { StoredQuality } from "../codec/messages.ts";
import type { Kind } from "../rate/audience.ts";
import { FrameSize, scaled } from "../rate/frame-size.ts";
import { HzLimit } from "../rate/hz-limit.ts";
import { RateControl } from "../rate/rate-control.ts";
import { type Size, sizeWithin } from "./images.ts";
import type { Caps } from "./picture.ts";
import { Stamps } from "./stamps.ts";

export const SMALL = { maxSide: 400, maxHz: 15, maxBitrate: 200_000 };
/** JPEG takes about this many times the bits of H.264. A narrow link gets fewer frames before it gets smaller ones. */
const JPEG = { bits: 16, smallBits: 2, hz: 12 };
/** A slower camera's frames get no more bits than at this rate, so that none takes long to send. */
const MIN_HZ = 10;
/** A keyframe costs every viewer quality, so while someone drives, the others' requests are granted only this often. */
const DRIVEN_KEY_INTERVAL_MS = 1000;
/** Below this share of its most, a rate counts as held down. */
const NARROW_SHARE = 0.7;
/** A scene is short of bits when about this many frames have taken this share of theirs. */
const USED_FRAMES = 8;
const USED_SHARE = 0.7;
/** An encoder spends unevenly, so a large frame counts for more than its own bits, but one keyframe must not decide. */
const MAX_FRAME_SHARE = 3;
/** A queue at the hub explains one that the lead saw within this time. */
const SAME_QUEUE_MS = 2000;

export interface EncodedFrame extends Size {
  data: Uint8Array;
  key: boolean;
  captureMs: number;
  timestamp: number;
}

/** A way from a rendition to its viewers: the SFU, the router, or a channel. */
export interface Carrier {
  /** False while frames would go nowhere. */
  readonly ready: boolean;
  /** The hub does not answer. */
  readonly silent?: boolean;
  /** How often it sends each bit, on a link that loses packets. */
  readonly copies?: number;
  /** Follows the hub's own reports of what arrived. */
  readonly uplink?: RateControl;
  /** "start": it can send nothing else. "viewer": one of its viewers asks. Sending a keyframe clears it. */
  wantsKey?: "start" | "viewer";
  send(frame: EncodedFrame): void;
}

/** One stream made of a camera, at the rate that its lead's path carries. It decides, and the pipeline does the work. */
export class Rendition implements Kind {
  readonly small: boolean;
  readonly jpeg: boolean;
  /** Set for a recording. */
  readonly stored?: StoredQuality;
  readonly caps: Required<Caps>;
  readonly carriers = new Set<Carrier>();
  /** The bits that were sent. */
  readonly sent = new RateMeter(1000);
  /** Its share of the budget, in bits per second. */
  limit = Infinity;
  /** Its lead drives. */
  driven = false;
  #lead: { viewer: string; control: RateControl } | undefined;
  readonly #hzLimit: HzLimit;
  readonly #frameSize = new FrameSize();
  #jpegBitsPerPixel = 0;
  /** What the last frame was allowed, and the share of their bits that recent frames took. */
  #allowedBits = 0;
  #usedShare = 1;
  #wantsKey = false;
  #keyMs = -Infinity;
  readonly #stamps: Stamps;

  constructor({ small, jpeg }: Kind, caps: Required<Caps>, stamps = new Stamps()) {
    this.#stamps = stamps;
    const most = small ? { ...SMALL, maxWidth: SMALL.maxSide, maxHeight: SMALL.maxSide } : caps;
    const least = (cap: keyof Caps): number => Math.min(caps[cap], most[cap]);
    this.small = small;
    this.jpeg = jpeg;
    this.caps = {
      maxHz: least("maxHz"),
      maxWidth: least("maxWidth"),
      maxHeight: least("maxHeight"),
      maxBitrate: least("maxBitrate") * (jpeg ? (small ? JPEG.smallBits : JPEG.bits) : 1),
    };
    this.#hzLimit = new HzLimit(this.caps.maxHz);
  }

  get lead(): string | undefined {
    return this.#lead?.viewer;
  }

  /** The lead's path from end to end. With no page that reports, the way to the hub is all that is known. */
  get control(): RateControl | undefined {
    return this.#lead?.control ?? this.#ready()[0]?.uplink;
  }

  /** A new lead's link starts at the rate in use, and for JPEG at what H.264 would take. */
  follow(viewer: string | undefined): void {
    if (viewer === this.lead) return;
    const { maxBitrate } = this.caps;
    const bitrate = this.#lead?.control.bitrate ?? maxBitrate / (this.jpeg && !this.small ? JPEG.bits : 1);
    this.#lead = viewer === undefined ? undefined : { viewer, control: new RateControl(maxBitrate, bitrate) };
  }

  /** What holds the rate down, as the lead sees it. */
  narrowLeg(): Leg {
    const { control, caps } = this;
    const needed = NARROW_SHARE * (this.jpeg && !this.small ? caps.maxBitrate / JPEG.bits : caps.maxBitrate);
    if (this.#copies() > 1) return Leg.ROBOT;
    const felt = this.#usesBits() || this.#frameSize.reduced;
    if (!control || control.bitrate >= needed || !felt)
      return this.limit < needed ? Leg.OTHER_VIEWER : Leg.UNSPECIFIED;
    const queuedMs = Math.max(...this.#ready().map(({ uplink }) => uplink?.congestedMs ?? -Infinity));
    return queuedMs > control.congestedMs - SAME_QUEUE_MS ? Leg.ROBOT : Leg.VIEWER;
  }

  requestKeyframe(): void {
    this.#wantsKey = true;
  }

  wantsKey(nowMs: number): boolean {
    this.#wantsKey ||= this.#lead?.control.takeStall(nowMs) === true;
    const mayAsk = !this.driven || nowMs - this.#keyMs >= DRIVEN_KEY_INTERVAL_MS;
    return (
      this.#wantsKey || this.#ready().some(({ wantsKey }) => wantsKey === "start" || (wantsKey && mayAsk))
    );
  }

  /** The bits for a frame of a camera at this rate. Zero means skip it, before it costs any work. */
  frameBits(cameraHz: number, nowMs: number): number {
    if (this.#ready().length === 0) return 0;
    const hz = this.#hz(cameraHz);
    const path = { hubSilent: this.#ready().every(({ silent }) => silent), lossy: this.#copies() > 1 };
    const bits = this.#lead?.control.frameBits(nowMs, hz, this.#most(), path) ?? this.#bitrate() / hz;
    if (bits === 0 || !this.#hzLimit.admits(nowMs)) return 0;
    this.#allowedBits = bits;
    return bits;
  }

  sizeFor(camera: Size, cameraHz: number, nowMs: number): Size {
    const [full, hz] = [sizeWithin(camera, this.caps), this.#hz(cameraHz)];
    if (!this.jpeg)
      return this.#frameSize.choose(
        full,
        Math.min(this.#bitrate() / hz, this.#allowedBits),
        this.caps.maxBitrate / hz,
        this.#usesBits(),
        nowMs,
      );
    const fitting = this.#bitrate() / hz / (this.#jpegBitsPerPixel * full.width * full.height);
    return fitting >= 1 ? full : scaled(full, Math.floor(16 * Math.sqrt(fitting)) / 16);
  }

  send({ data, key, width, height, captureMs }: Omit<EncodedFrame, "timestamp">, nowMs: number): void {
    const timestamp = this.#stamps.next(captureMs);
    // A decoder that waits for a keyframe still holds a picture from long ago.
    if (timestamp === undefined) return this.requestKeyframe();
    const bits = 8 * data.length;
    this.#usedShare += (Math.min(bits / this.#allowedBits, MAX_FRAME_SHARE) - this.#usedShare) / USED_FRAMES;
    this.#jpegBitsPerPixel = bits / (width * height);
    if (key) [this.#wantsKey, this.#keyMs] = [false, nowMs];
    this.sent.note(nowMs, bits);
    this.#lead?.control.sent(timestamp, bits, nowMs, this.limit);
    for (const carrier of this.carriers) {
      if (key || !carrier.ready) carrier.wantsKey = carrier.ready ? undefined : "start";
      if (carrier.wantsKey === "start") continue;
      carrier.uplink?.sent(timestamp, bits, nowMs);
      carrier.send({ data, key, width, height, captureMs, timestamp });
    }
  }

  #ready(): Carrier[] {
    return [...this.carriers].filter(({ ready }) => ready);
  }

  #copies(): number {
    return Math.max(1, ...this.#ready().map(({ copies = 1 }) => copies));
  }

  /** Copies count against the owner's cap too. */
  #most(): number {
    return Math.min(this.limit, this.caps.maxBitrate / this.#copies());
  }

  #bitrate(): number {
    return Math.min(this.control?.bitrate ?? Infinity, this.#most());
  }

  #usesBits(): boolean {
    return this.#usedShare > USED_SHARE;
  }

  #hz(cameraHz: number): number {
    return Math.max(Math.min(cameraHz || Infinity, this.caps.maxHz, this.jpeg ? JPEG.hz : Infinity), MIN_HZ);
  }
}
