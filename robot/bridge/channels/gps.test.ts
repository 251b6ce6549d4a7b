import { afterEach, expect, jest, test } from "@jest/globals";
import { Direction } from "../../../protocol/gen/reins/v1/channel_pb.ts";
import { testSignal } from "../../../test/support/cleanup.ts";
import { Value } from "../../../util/async/value.ts";
import { reportFix } from "./gps.ts";

afterEach(() => jest.useRealTimers());

const channel = (name, requiredScope = "") => ({
  name,
  requiredScope,
  encoding: "gps.json.v1",
  direction: Direction.RX,
});

function start(channels) {
  const [manifest, fix, taps] = [new Value({ channels }), new Value(undefined), new Map()];
  reportFix({ manifest, fix, signal: testSignal() }, { tap: (name, listener) => taps.set(name, listener) });
  return { manifest, fix, taps, send: (text) => taps.get("gps")({ payload: Buffer.from(text) }) };
}

test("a fix lasts 10 s, or until something that is none", () => {
  jest.useFakeTimers();
  const { fix, send } = start([channel("backup"), channel("gps")]);
  const here = '{"latitude": 1, "longitude": 2}';
  send(here);
  jest.advanceTimersByTime(9999);
  expect(fix.get()).toMatchObject({ latitude: 1, longitude: 2 });
  jest.advanceTimersByTime(1);
  expect(fix.get()).toBeUndefined();
  for (const none of ["null", '{"latitude": NaN, "longitude": 2}', "not JSON"]) {
    send(here);
    send(none);
    expect(fix.get()).toBeUndefined();
  }
});

test("a channel with a scope stays off the heartbeat, and one that comes later is found", () => {
  const { manifest, taps } = start([channel("gps", "location")]);
  manifest.set({ channels: [channel("gps", "location"), channel("coarse")] });
  expect([...taps.keys()]).toEqual(["coarse"]);
});
