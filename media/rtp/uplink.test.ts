import { expect, test } from "@jest/globals";
import { Uplink } from "./uplink.ts";

function withLoss(everyNth) {
  const uplink = new Uplink();
  for (let report = 0; report < 4000; report++) {
    const counters = Array.from({ length: 20 }, () => uplink.sent({}, false));
    uplink.hear({
      counter: counters[0] % 2 ** 16,
      arrivalsMs: counters.map((counter) => ((counter + 1) % everyNth ? 1 : undefined)),
    });
  }
  return uplink;
}

test.each([
  [100, 1],
  [10, 2],
  [4, 3],
  [2, 3],
])("when one packet in %i is lost, each is sent %i times", (everyNth, copies) => {
  expect(withLoss(everyNth).copies).toBe(copies);
});

test("a frame has arrived with its last packet, and a lost report counts as no loss", () => {
  const uplink = new Uplink();
  for (let count = 0; count < 500; count++) uplink.sent({}, false);
  const packets = [{ ticks: 90 }, { ticks: 2 ** 32 + 90, last: true }, { ticks: 180, last: true }];
  for (const packet of packets) uplink.sent(packet, false);
  expect(uplink.hear({ counter: 500, arrivalsMs: [5, 6, undefined] })).toEqual({
    arrivals: [{ timestamp: 90, arrivalMs: 6 }],
    lost: [packets[2]],
  });
  expect(uplink.copies).toBe(1);
});

test("a packet is lost once none of its copies is left on the way", () => {
  const [uplink, a, b] = [new Uplink(), { sequence: 1 }, { sequence: 2 }];
  const lostOf = (counter, ...arrivalsMs) => uplink.hear({ counter, arrivalsMs }).lost;
  for (const packet of [a, b, a, b]) uplink.sent(packet, false);
  expect([lostOf(0, undefined, 1), lostOf(2, undefined, undefined)]).toEqual([[], [a]]);
  for (const packet of [a, b]) uplink.sent(packet, true);
  expect(lostOf(4, undefined, undefined)).toEqual([a]);
});
