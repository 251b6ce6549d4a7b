import { expect, test } from "@jest/globals";
import { Duplicates } from "./duplicates.ts";
import { riskOfLoss, subscriptionsFor } from "./subscribe.ts";

const KINDS = [true, false].flatMap((reliable) => [true, false].map((durable) => ({ reliable, durable })));
const matches = (subscription, publisher) =>
  subscription !== undefined &&
  (publisher.reliable || !subscription.reliable) &&
  (publisher.durable || !subscription.durable);

test("every mix of publishers is heard, and what a reliable one has kept comes reliably", () => {
  for (let mix = 1; mix < 16; mix++) {
    const publishers = KINDS.filter((_, index) => mix & (1 << index));
    const { kept, live } = subscriptionsFor(publishers);
    expect(publishers.filter((each) => !matches(kept, each) && !matches(live, each))).toEqual([]);
    if (publishers.includes(KINDS[0])) expect(kept).toEqual(KINDS[0]);
    if (publishers.length === 1) expect([kept, live].filter(Boolean)).toEqual(publishers);
    expect(subscriptionsFor(publishers, true).kept).toBeUndefined();
  }
});

test("only a raw, best-effort image on a system with small sockets is warned of", () => {
  const risk = (smallSockets, type, reliable) =>
    riskOfLoss({ smallSockets, endpoints: { "/a": { publishers: [{ type, reliable }] } } }, "/a");
  expect(risk(true, "sensor_msgs/msg/Image", false)).toMatch(/^\/a .*net\.core\.rmem_max/);
  expect(risk(false, "sensor_msgs/msg/Image", false)).toBeUndefined();
  expect(risk(true, "sensor_msgs/msg/Image", true)).toBeUndefined();
  expect(risk(true, "sensor_msgs/msg/CompressedImage", false)).toBeUndefined();
});

test("without times of publication, equal messages pair up one for one, and only for a moment", () => {
  const duplicates = new Duplicates();
  const isCopy = (way, nowMs) => duplicates.isCopy(way, Uint8Array.of(1), undefined, nowMs);
  expect(["kept", "kept", "live", "live", "live"].map((way) => isCopy(way, 0))).toEqual([
    false,
    false,
    true,
    true,
    false,
  ]);
  expect(isCopy("kept", 5000)).toBe(false);
});
