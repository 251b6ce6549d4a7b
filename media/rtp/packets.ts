import { START_CODE } from "../video/h264.ts";

export const PAYLOAD_TYPE = 102;
/** The header extension that numbers every packet sent, resent ones too, for the receiver's reports. */
export const COUNTER_EXTENSION = {
  id: 3,
  uri: "http://www.ietf.org/id/draft-holmer-rmcat-transport-wide-cc-extensions-01",
};

/** With its headers, a packet fits a tunnel's 1280 bytes. */
const MAX_PAYLOAD_BYTES = 1150;
const HEADER_BYTES = 20;
export const FRAGMENT = 28;

export interface Packet {
  sequence: number;
  ticks: number;
  /** It ends a picture. */
  last: boolean;
  /** The payload, in pieces. */
  parts: Uint8Array[];
}

/** Cuts an access unit with four-byte start codes into RTP payloads (RFC 6184). */
export function payloadsOf(unit: Buffer): Uint8Array[][] {
  const payloads: Uint8Array[][] = [];
  for (let from = START_CODE.length; from < unit.length; ) {
    const next = unit.indexOf(START_CODE, from);
    const nal = unit.subarray(from, next < 0 ? undefined : next);
    from += nal.length + START_CODE.length;
    const type = (nal[0] as number) & 0x1f;
    if (nal.length <= MAX_PAYLOAD_BYTES) {
      payloads.push([nal]);
      continue;
    }
    const size = Math.ceil((nal.length - 1) / Math.ceil((nal.length - 1) / (MAX_PAYLOAD_BYTES - 2)));
    for (let at = 1; at < nal.length; at += size) {
      const ends = (at === 1 ? 0x80 : 0) | (at + size >= nal.length ? 0x40 : 0);
      const head = Uint8Array.of(((nal[0] as number) & 0xe0) | FRAGMENT, ends | type);
      payloads.push([head, nal.subarray(at, at + size)]);
    }
  }
  return payloads;
}

export function writePacket({ sequence, ticks, last, parts }: Packet, ssrc: number, counter: number): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header[0] = 0x90;
  header[1] = (last ? 0x80 : 0) | PAYLOAD_TYPE;
  header.writeUInt16BE(sequence % 2 ** 16, 2);
  header.writeUInt32BE(ticks % 2 ** 32, 4);
  header.writeUInt32BE(ssrc, 8);
  header.writeUInt32BE(0xbede0001, 12);
  header[16] = (COUNTER_EXTENSION.id << 4) | 1;
  header.writeUInt16BE(counter % 2 ** 16, 17);
  header[19] = 0;
  return Buffer.concat([header, ...parts]);
}
