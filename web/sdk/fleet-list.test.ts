import { createRouterTransport } from "@connectrpc/connect";
import { afterEach, beforeEach, expect, jest, test } from "@jest/globals";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { serveServerStream } from "../../protocol/rpc/call-stream.ts";
import { watchFleet } from "./fleet-list.ts";

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test("the list is stale after 2 s of silence, and a new call's snapshot replaces it whole", async () => {
  const calls = [];
  const transport = createRouterTransport((router) =>
    router.rpc(SignallingService.method.watchFleet, (_request, { signal }) =>
      serveServerStream(signal, (stream) => calls.push(stream)),
    ),
  );
  const life = new AbortController();
  const list = watchFleet(transport, life.signal);
  const later = async (ms, message?) => {
    if (message) calls.at(-1).send(message);
    await jest.advanceTimersByTimeAsync(ms);
    return [list.get().state, ...list.get().robots.keys()].join(" ");
  };
  expect(await later(100)).toBe("connecting");
  expect(await later(500, { robots: [{ id: "a" }, { id: "b" }] })).toBe("live a b");
  expect(await later(1999, { robots: [{ id: "c" }], removed: ["a"] })).toBe("live b c");
  expect(await later(1)).toBe("stale b c");
  expect(await later(1, {})).toBe("live b c");
  expect(await later(11_000)).toBe("stale b c");
  expect(calls).toHaveLength(2);
  expect(await later(1, { robots: [{ id: "c" }] })).toBe("live c");
  life.abort();
  expect(await later(1)).toBe("closed c");
});
