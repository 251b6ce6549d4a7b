import { START_CODE } from "../video/h264.ts";
import { FRAGMENT } from "./packets.ts";

/** How long later packets wait for one that the SFU has asked its sender for again. */
const GAP_MS = 400;
const MAX_WAITING_PACKETS = 4096;
const MAX_UNIT_PACKETS = 8192;

export interface AssemblerOptions {
  onUnit(unit: Buffer, timestamp: number): void;
  /** A packet is lost for good, so the units that follow do not decode until a keyframe. */
  onLoss(): void;
}

/** Puts the packets that `payloadsOf` made back in order, and joins them into access units. */
export class Assembler {
  readonly #options: AssemblerOptions;
  readonly #waiting = new Map<number, Buffer>();
  /** That of the first packet. The SFU probes the link with packets of another. */
  #ssrc: number | undefined;
  #next: number | undefined;
  #gapSinceMs: number | undefined;
  /** Undefined while the rest of a broken unit is passed over. */
  #parts: Uint8Array[] | undefined = [];

  constructor(options: AssemblerOptions) {
    this.#options = options;
  }

  receive(packet: Buffer, nowMs: number): void {
    this.#ssrc ??= packet.readUInt32BE(8);
    if (packet.readUInt32BE(8) !== this.#ssrc) return;
    const sequence = packet.readUInt16BE(2);
    this.#next ??= sequence;
    if ((sequence - this.#next) & 0x8000) return;
    this.#waiting.set(sequence, packet);
    if (nowMs - (this.#gapSinceMs ?? nowMs) > GAP_MS || this.#waiting.size > MAX_WAITING_PACKETS) {
      this.#waiting.clear();
      this.#waiting.set(sequence, packet);
      [this.#next, this.#parts] = [sequence, undefined];
      this.#options.onLoss();
    }
    for (let next = this.#waiting.get(this.#next); next; next = this.#waiting.get(this.#next)) {
      this.#waiting.delete(this.#next);
      this.#next = (this.#next + 1) & 0xffff;
      this.#gapSinceMs = undefined;
      this.#append(next);
    }
    if (this.#waiting.size > 0) this.#gapSinceMs ??= nowMs;
  }

  #append(packet: Buffer): void {
    const payload = payloadOf(packet);
    const [header = 0, fragment = 0] = payload;
    const type = header & 0x1f;
    if (type === FRAGMENT) {
      if (fragment & 0x80) this.#parts?.push(START_CODE, Uint8Array.of((header & 0xe0) | (fragment & 0x1f)));
      this.#parts?.push(payload.subarray(2));
    } else if (type > 0 && type < 24) {
      // This leaves out the SFU's padding, and its blank frames, which are aggregated.
      this.#parts?.push(START_CODE, payload);
    }
    if ((this.#parts?.length ?? 0) > 3 * MAX_UNIT_PACKETS) this.#parts = undefined;
    if (!(packet.readUInt8(1) & 0x80)) return;
    const parts = this.#parts;
    this.#parts = [];
    if (parts?.length) this.#options.onUnit(Buffer.concat(parts), packet.readUInt32BE(4));
  }
}

function payloadOf(packet: Buffer): Buffer {
  const flags = packet.readUInt8(0);
  let from = 12 + 4 * (flags & 0x0f);
  if (flags & 0x10) from += 4 + 4 * packet.readUInt16BE(from + 2);
  return packet.subarray(from, packet.length - (flags & 0x20 ? (packet.at(-1) as number) : 0));
}
