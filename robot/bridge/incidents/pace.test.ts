import { expect, test } from "@jest/globals";
import { DownloadPace } from "./pace.ts";

/** A download through one queue, in steps of 1 ms. Rates are bytes per second, and `other` shares the queue. */
function simulate(traffic, { capacity, other = (_ms) => 0, roundTripMs = 40, seconds = 60 }) {
  const pace = new DownloadPace();
  const [acks, queuesMs] = [[], []];
  let [freeMs, sent] = [0, 0];
  const enqueue = (bytes, nowMs) => (freeMs = Math.max(freeMs, nowMs) + (1000 * bytes) / capacity);
  for (let nowMs = 0; nowMs < 1000 * seconds; nowMs++) {
    while (acks[0] <= nowMs) pace.received(traffic, acks.shift());
    const bytes = pace.take(traffic, nowMs);
    if (bytes > 0) acks.push(enqueue(bytes, nowMs) + roundTripMs);
    enqueue(other(nowMs) / 1000, nowMs);
    sent += bytes;
    queuesMs.push(freeMs - nowMs);
  }
  queuesMs.sort((a, b) => a - b);
  return { rate: sent / seconds, queueMs: queuesMs[Math.floor(0.95 * queuesMs.length)] };
}

test.each([60_000, 600_000, 6_000_000])("alone it fills most of a link of %d bytes a second", (capacity) => {
  const { rate, queueMs } = simulate("alone", { capacity });
  expect(rate).toBeGreaterThan(0.75 * capacity);
  expect(queueMs).toBeLessThan(120);
});

test.each(["alone", "watched"])("%s on a LAN, it has sent a megabyte within half a second", (traffic) => {
  const { rate } = simulate(traffic, { capacity: 1e8, roundTripMs: 1, seconds: 0.5 });
  expect(0.5 * rate).toBeGreaterThan(1e6);
});

test.each([60_000, 150_000, 600_000])(
  "its start does not flood a near link of %d bytes a second",
  (capacity) => {
    expect(simulate("alone", { capacity, roundTripMs: 1, seconds: 2 }).queueMs).toBeLessThan(200);
  },
);

test("beside video it takes what is left, and keeps the queue short, also when video starts later", () => {
  for (const startMs of [0, 20_000]) {
    // Half of the link, as a frame every 50 ms, each of which alone makes a queue of 25 ms.
    const other = (nowMs) => (nowMs >= startMs && nowMs % 50 === 0 ? 50 * 200_000 : 0);
    const { rate, queueMs } = simulate("watched", { capacity: 400_000, other });
    expect(rate).toBeGreaterThan(100_000);
    expect(queueMs).toBeLessThan(25 + 20);
  }
});

test("while the robot is driven it sends 64 kbit/s, however wide the link", () => {
  expect(simulate("driven", { capacity: 1e8 }).rate).toBeCloseTo(8000, -2);
});

test("it sends nothing more into a link that has stopped answering", () => {
  const pace = new DownloadPace();
  pace.take("alone", 0);
  pace.received("alone", 40);
  const sent = Array.from({ length: 5000 }, (_, ms) => pace.take("alone", 100 + ms)).filter(Boolean);
  expect(sent.length).toBeLessThanOrEqual(5);
});
