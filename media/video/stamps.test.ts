import { expect, test } from "@jest/globals";
import { CaptureTimes } from "../../protocol/video/capture-times.ts";
import { RTP_PERIOD } from "../../protocol/video/timestamp.ts";
import { Stamps } from "./stamps.ts";

const BEFORE_WRAP_MS = Math.floor((40 * RTP_PERIOD) / 90) - 1000;

/** A sender, an SFU that adds `shift` ticks, and a receiver. `send` returns the time that the receiver believes. */
function path() {
  const [stamps, times, received] = [new Stamps(), new CaptureTimes(), []];
  const receive = (timestamp) => {
    received.push(timestamp >>> 0);
    return times.receive(timestamp >>> 0);
  };
  return {
    receive,
    times,
    send(captureMs, shift = 0) {
      receive(stamps.next(captureMs) + shift);
      return times.captureMs;
    },
    ask: () => stamps.check(received.slice(-3)),
    confirm() {
      times.confirm(this.ask());
      return times.captureMs;
    },
  };
}

test("a frame has no time until the sender confirms one, and from then on its own, across a wrap", () => {
  const track = path();
  expect(track.send(BEFORE_WRAP_MS)).toBeUndefined();
  const answer = track.ask();
  track.send(BEFORE_WRAP_MS + 33);
  track.times.confirm(answer);
  expect(track.times.captureMs).toBe(BEFORE_WRAP_MS + 33);
  expect(track.send(BEFORE_WRAP_MS + 1200.7)).toBe(BEFORE_WRAP_MS + 1200);
});

test("a picture that is repeated for an hour keeps its time", () => {
  const track = path();
  track.send(BEFORE_WRAP_MS);
  track.confirm();
  const believed = new Set(Array.from({ length: 18_000 }, () => track.send(BEFORE_WRAP_MS)));
  expect([...believed, track.confirm()]).toEqual([BEFORE_WRAP_MS, BEFORE_WRAP_MS]);
});

test("no shift that LiveKit makes when it resumes a track is believed", () => {
  for (let shift = 2000 * 90; shift < 2100 * 90; shift += 7) {
    const track = path();
    track.send(5000);
    track.confirm();
    const believed = [5033, 5066, 5100, 5133].flatMap((ms) => [track.send(ms, shift), track.confirm()]);
    expect(new Set(believed)).toEqual(new Set([undefined]));
  }
});

test("a frame that the SFU adds has no time, and the sender's next ones have theirs again", () => {
  const track = path();
  track.send(5000);
  track.confirm();
  expect([track.receive(5900 * 90 + 3000), track.times.captureMs, track.confirm()]).toEqual([
    false,
    undefined,
    undefined,
  ]);
  for (const ms of [6000, 6033, 6066]) track.send(ms);
  expect(track.confirm()).toBe(6066);
});

test("after an outage the first frame waits for the sender's word", () => {
  const track = path();
  track.send(5000);
  track.confirm();
  expect([track.send(9000), track.confirm()]).toEqual([undefined, 9000]);
});

test("a picture from before the last gets no timestamp", () => {
  const stamps = new Stamps();
  expect([5000, 4999, 5000].map((ms) => stamps.next(ms))).toEqual([450_000, undefined, 450_001]);
});
