import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { Presence } from "./presence.ts";

const heartbeat = { message: { case: "heartbeat", value: {} } };

function open() {
  const life = new AbortController();
  const line = { signal: life.signal, waiting: 0, send: () => {}, close: (error) => life.abort(error) };
  return new Presence("rover", { instance: "a" }, line);
}

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test("presence lasts ten seconds from the robot's last message, whatever viewers do", () => {
  const presence = open();
  jest.advanceTimersByTime(9000);
  presence.receive(heartbeat);
  jest.advanceTimersByTime(9999);
  presence.requestAdmission({ id: "s", origin: {} }, new AbortController().signal);
  expect(presence.signal.aborted).toBe(false);
  jest.advanceTimersByTime(1);
  expect(presence.signal.reason.rawMessage).toBe('robot "rover" has been silent for 10 s');
});

test.each([
  [999, true],
  [1000, false],
])("an answer to a probe after %d ms counts: %s", async (delayMs, alive) => {
  const presence = open();
  const probing = presence.probe();
  jest.advanceTimersByTime(delayMs);
  presence.receive(heartbeat);
  expect(await probing).toBe(alive);
});

test("a robot is silent from three seconds after its last message until its next", () => {
  const presence = open();
  jest.advanceTimersByTime(2999);
  expect(presence.silent.get()).toBe(false);
  jest.advanceTimersByTime(1);
  expect(presence.silent.get()).toBe(true);
  presence.receive(heartbeat);
  expect(presence.silent.get()).toBe(false);
});
