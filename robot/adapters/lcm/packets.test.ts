import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { lcmGroup } from "./bus.ts";
import { Reassembler, toDatagrams } from "./packets.ts";

const message = (bytes, channel = "CAM") => ({
  channel,
  data: Buffer.alloc(bytes, `${channel} is not a power of two long`),
});

function receiver(wanted = () => true) {
  const lost = [];
  const reassembler = new Reassembler(wanted, (channel) => lost.push(channel));
  const take = (datagrams, sender = "a") =>
    datagrams.flatMap((datagram) => reassembler.take(datagram, sender) ?? []);
  return { take, lost };
}

const expectOnly = (received, sent) =>
  expect(received.map(({ channel, data }) => [channel, sent.data.equals(data)])).toEqual([
    [sent.channel, true],
  ]);

test.each([0, 65_495, 65_496, 130_970, 130_971])("carries a message of %d bytes", (bytes) => {
  const datagrams = toDatagrams(message(bytes), 1);
  expect(Math.max(...datagrams.map(({ length }) => length))).toBeLessThanOrEqual(65_507);
  expectOnly(receiver().take(datagrams), message(bytes));
});

test("joins fragments that come in any order or twice, and delivers once", () => {
  const [a, b, c] = toDatagrams(message(150_000), 1);
  expectOnly(receiver().take([c, c, a, a, b, b, a, c]), message(150_000));
});

test("keeps two senders' fragments apart", () => {
  const { take } = receiver();
  const [one, two] = [message(100_000, "ONE"), message(100_000, "TWO")].map((sent) => toDatagrams(sent, 1));
  take([one[0]], "a");
  take([two[0]], "b");
  expectOnly(take([one[1]], "a"), message(100_000, "ONE"));
  expectOnly(take([two[1]], "b"), message(100_000, "TWO"));
});

test("reports a message that lost a fragment, and delivers the next", () => {
  const { take, lost } = receiver();
  const first = toDatagrams(message(150_000), 1).toSpliced(1, 1);
  expectOnly(take([...first, ...toDatagrams(message(150_000), 2)]), message(150_000));
  expect(lost).toEqual(["CAM"]);
});

test("neither delivers nor misses a channel that nobody wants", () => {
  const { take, lost } = receiver(() => false);
  expect(take([1, 150_000, 150_000].flatMap((bytes, n) => toDatagrams(message(bytes), n)))).toEqual([]);
  expect(lost).toEqual([]);
});

test("gives up the oldest message when too many senders have one under way", () => {
  const { take, lost } = receiver();
  const [first] = toDatagrams(message(70_000), 1);
  for (let sender = 0; sender < 300; sender++) take([first], `sender ${sender}`);
  expect(lost).toHaveLength(44);
});

test("goes on after datagrams that are not LCM", async () => {
  const { take } = receiver();
  const junk = fc.tuple(fc.constantFrom("", "LC02", "LC03"), fc.uint8Array({ maxLength: 40, size: "max" }));
  for (const [magic, rest] of await fc.sample(junk, { seed: 3, numRuns: 500 }))
    take([Buffer.concat([Buffer.from(magic), rest])]);
  expectOnly(take(toDatagrams(message(70_000), 9)), message(70_000));
});

test("reads LCM's URLs, and refuses what is no multicast group", () => {
  expect(lcmGroup("udpm://239.1.2.3:9000?ttl=1&recv_buf_size=9")).toEqual({
    address: "239.1.2.3",
    port: 9000,
    ttl: 1,
  });
  expect(lcmGroup("udpm://")).toEqual({ address: "239.255.76.67", port: 7667, ttl: 0 });
  for (const url of ["memq://", "udpm://10.0.0.1:7667", "udpm://239.1.2.3?ttl=x", "239.1.2.3"])
    expect(() => lcmGroup(url)).toThrow("is no LCM multicast address");
});
