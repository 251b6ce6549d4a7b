import type { Stamp } from "../gen/reins/v1/camera_pb.ts";
import { captureMsOf, TICKS_PER_MS, unwrap } from "./timestamp.ts";

/**
 * When LiveKit resumes a track whose timestamps are 2 s or more behind the time, it moves them all forward to the
 * present. A shorter step cannot hide that.
 */
const MAX_STEP_MS = 1500;
/** How many frames back the sender's answer may refer. */
const KEPT_FRAMES = 256;

/**
 * Dates the frames of one subscription to the SFU, which may rewrite timestamps and adds blank frames of its own. A
 * timestamp is believed only if the sender has confirmed it, or if it follows closely on one that is believed.
 */
export class CaptureTimes {
  /** The newest frame, while that is believed. */
  #newest: { timestamp: number; captureMs: number } | undefined;
  readonly #received: number[] = [];

  /** Of the newest frame. Undefined until the sender confirms one. */
  get captureMs(): number | undefined {
    return this.#newest?.captureMs;
  }

  /** Returns false for a frame that follows a believed one and is not the sender's. */
  receive(rtpTimestamp: number): boolean {
    if (this.#received.push(rtpTimestamp) > KEPT_FRAMES) this.#received.shift();
    return this.#advance(rtpTimestamp);
  }

  /** Takes the sender's answer. One about a frame of another subscription is ignored. */
  confirm({ timestamp, captureMs }: Pick<Stamp, "timestamp" | "captureMs">): void {
    const index = this.#received.lastIndexOf(timestamp);
    if (index < 0) return;
    this.#received.splice(0, index);
    this.#newest =
      captureMs === undefined
        ? undefined
        : { timestamp: unwrap(timestamp, captureMs * TICKS_PER_MS), captureMs };
    for (const later of this.#received.slice(1)) this.#advance(later);
  }

  #advance(rtpTimestamp: number): boolean {
    const last = this.#newest;
    if (!last) return true;
    const timestamp = unwrap(rtpTimestamp, last.timestamp);
    const stepMs = (timestamp - last.timestamp) / TICKS_PER_MS;
    // A sender stamps a new picture with a whole millisecond, and a repeated one with the next tick.
    const repeated = stepMs >= 0 && stepMs < 1;
    const wellFormed = repeated || (stepMs > 0 && timestamp % TICKS_PER_MS === 0);
    const captureMs = repeated ? last.captureMs : captureMsOf(timestamp);
    this.#newest = wellFormed && stepMs <= MAX_STEP_MS ? { timestamp, captureMs } : undefined;
    return wellFormed;
  }
}
