import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { Motion } from "../../../protocol/gen/reins/v1/status_pb.ts";
import { Value } from "../../../util/async/value.ts";
import { MotionReport } from "../drive/motion-report.ts";
import { Heartbeats } from "./heartbeat.ts";

beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

function start() {
  const status = { motion: Motion.PARKED, fix: { latitude: 1, longitude: 2 } };
  const links = new Value({ teleop: true });
  const sent = [];
  const send = (heartbeat) => sent.push({ ...heartbeat, atMs: Date.now() });
  const heartbeats = new Heartbeats({ readStatus: () => status, links, now: Date.now, send });
  heartbeats.start(new AbortController().signal);
  return { heartbeats, status, links, sent };
}

test("a new position waits for the next heartbeat, and any other change does not", () => {
  const { status, links, sent } = start();
  status.fix = { latitude: 1.1, longitude: 2 };
  jest.advanceTimersByTime(2000);
  status.motion = Motion.MOVING;
  jest.advanceTimersByTime(500);
  status.fix = undefined;
  jest.advanceTimersByTime(500);
  links.set({ teleop: false });
  jest.advanceTimersByTime(2500);
  expect(sent.map(({ atMs }) => atMs)).toEqual([0, 2000, 2500, 3000, 3500, 5500]);
  expect(sent.at(-1).status).toMatchObject({ motion: Motion.MOVING, fix: undefined, linksDown: ["teleop"] });
});

test("the round trip is asked for every third heartbeat, and jitter does not change it", () => {
  const { heartbeats, sent } = start();
  jest.advanceTimersByTime(12_000);
  expect(sent.flatMap(({ clockMs }) => clockMs ?? [])).toEqual([0, 6000, 12_000]);
  const reported = [2, 9, 43, 55, 437, Number.NaN, -5, 40].map((roundTripMs) => {
    heartbeats.receiveEcho(Date.now() - roundTripMs);
    heartbeats.send();
    return sent.at(-1).status.roundTripMs;
  });
  expect(reported).toEqual([2, 2, 43, 43, 440, 440, 440, 40]);
});

test("odometry outranks the commands while it is fresh, and only odometry shows a robot parked", () => {
  const report = new MotionReport(Date.now);
  const [forward, rest] = [0.5, 0].map((vx) => ({ vx, vy: 0, wz: 0 }));
  expect(report.motion).toBe(Motion.UNSPECIFIED);
  report.output(forward);
  expect(report.motion).toBe(Motion.MOVING);
  report.odometry(rest);
  expect(report.motion).toBe(Motion.PARKED);
  report.output(rest);
  report.odometry(forward);
  expect(report.motion).toBe(Motion.MOVING);
  jest.advanceTimersByTime(1000);
  expect(report.motion).toBe(Motion.UNSPECIFIED);
  report.navigating(true);
  expect(report.motion).toBe(Motion.MOVING);
});
