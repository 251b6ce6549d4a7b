import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { afterEach, expect, jest, test } from "@jest/globals";
import { EndedSessions } from "./ended-sessions.ts";

afterEach(() => void jest.useRealTimers());

const ending = (id, inMs) => ({ id, expireTime: timestampFromMs(Date.now() + inMs) });

test("the copy counts as complete only after the list's last page", () => {
  const ended = new EndedSessions();
  ended.add({ sessions: [ending("a", 1000)], more: true });
  expect([ended.has("a"), ended.revision.get()]).toEqual([true, 0]);
  ended.add({ sessions: [], more: false });
  expect(ended.revision.get()).toBe(1);
});

test("a session is forgotten once its token cannot even stop a robot", () => {
  jest.useFakeTimers();
  const ended = new EndedSessions();
  ended.add({ sessions: [ending("old", 0), ending("just expired", 9 * 60_000)], more: false });
  jest.advanceTimersByTime(10 * 60_000);
  for (const id of ["a", "b", "c"]) ended.add({ sessions: [ending(id, 1000)], more: false });
  expect(["old", "just expired", "a"].map((id) => ended.has(id))).toEqual([false, true, true]);
});
