import { expect, test } from "@jest/globals";
import { START_CODE } from "../video/h264.ts";
import { Assembler } from "./assembler.ts";
import { payloadsOf, writePacket } from "./packets.ts";

const nal = (header, bytes) =>
  Buffer.from(Array.from({ length: bytes }, (_, at) => (at ? 1 + (at % 251) : header)));
const unitOf = (...nals) => Buffer.concat(nals.flatMap((one) => [START_CODE, one]));
const cut = (unit) => payloadsOf(unit).map((parts) => Buffer.concat(parts));

/** What a receiver does, by RFC 6184. */
function reassembled(payloads) {
  const nals = [];
  let pieces;
  for (const payload of payloads) {
    if ((payload[0] & 0x1f) !== 28) {
      nals.push(payload);
      continue;
    }
    if (payload[1] & 0x80) pieces = [Buffer.of((payload[0] & 0xe0) | (payload[1] & 0x1f))];
    pieces.push(payload.subarray(2));
    if (payload[1] & 0x40) nals.push(Buffer.concat(pieces.splice(0)));
  }
  return unitOf(...nals);
}

test.each([2, 1149, 1150, 1151, 2297, 2298, 60_000])(
  "a slice of %i bytes comes back whole from packets that fit a tunnel",
  (bytes) => {
    const unit = unitOf(nal(0x67, 20), nal(0x68, 4), nal(0x65, bytes));
    const payloads = cut(unit);
    expect(reassembled(payloads).equals(unit)).toBe(true);
    expect(Math.max(...payloads.map(({ length }) => length))).toBeLessThanOrEqual(1150);
    expect(payloads).toHaveLength(2 + (bytes <= 1150 ? 1 : Math.ceil((bytes - 1) / 1148)));
  },
);

test("sequence number, time and counter wrap in the header", () => {
  const packet = { sequence: 2 ** 16 + 5, ticks: 2 ** 32 + 6, last: true, parts: [Buffer.of(0x41)] };
  expect(writePacket(packet, 7, 2 ** 16 + 8).toString("hex")).toBe(
    "90e6 0005 00000006 00000007 bede0001 31000800 41".replaceAll(" ", ""),
  );
});

/** Three units of three packets each, across a wrap of the sequence numbers. */
function received(order) {
  const units = [0x65, 0x41, 0x01].map((header) => unitOf(nal(header, 3000)));
  const packets = units.flatMap((unit, ticks) =>
    payloadsOf(unit).map((parts, at) =>
      writePacket({ sequence: 65_532 + 3 * ticks + at, ticks, last: at === 2, parts }, 7, 0),
    ),
  );
  const seen = [];
  const assembler = new Assembler({
    onUnit: (unit, ticks) => seen.push(unit.equals(units[ticks]) ? ticks : "damaged"),
    onLoss: () => seen.push("loss"),
  });
  for (const [index, nowMs = 0] of order.map((each) => [each].flat()))
    assembler.receive(packets[index], nowMs);
  return seen;
}

test("late and doubled packets give whole units, in order", () => {
  expect(received([0, 2, 3, 3, 4, 5, 0, [1, 300], 6, 7, 8, 1])).toEqual([0, 1, 2]);
});

test("a packet that never comes is told of, and no part of a unit is given", () => {
  expect(received([0, 2, 3, [4, 500], 5, 6, 7, 8])).toEqual(["loss", 2]);
});
