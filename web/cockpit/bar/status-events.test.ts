import { expect, test } from "@jest/globals";
import { observationOf, StatusEvents } from "./status-events.ts";

const drivenBy = (viewerId, rest = {}) => ({
  state: { epoch: 1, driver: viewerId && { viewerId }, ...rest },
});
const ended = (code) => ({ control: { state: "none", cause: { code } } });
const stop = (state, emergency = false) => ({ lastStop: { state, emergency } });

/** Returns a function that applies changes after a wait, and gives the events that may be shown. */
function page(first) {
  let observation = { control: { state: "none" }, ...first };
  let nowMs = 0;
  const events = new StatusEvents("me", observation);
  return (changes = {}, afterMs = 0) => {
    observation = { ...observation, ...changes };
    nowMs += afterMs;
    return events.observe(observation, nowMs);
  };
}

test.each([
  ["another takes over", drivenBy("b")],
  ["the lease is free", drivenBy(undefined)],
])('"A keeps control" ends when %s, and does not return with A', (_when, change) => {
  const see = page(drivenBy("a"));
  expect(see(ended("handover_refused")).controlEnd.code).toBe("handover_refused");
  expect(see(change).controlEnd).toBeUndefined();
  expect(see(drivenBy("a")).controlEnd).toBeUndefined();
});

test("a takeover is told whichever comes first, the call's end or the robot's state, and then expires", () => {
  for (const changes of [
    [ended("taken"), drivenBy(undefined), drivenBy("b")],
    [drivenBy("b"), ended("taken")],
  ]) {
    const see = page({ ...drivenBy("me"), control: { state: "driving" } });
    for (const change of changes) see(change);
    expect(see({}, 9999).controlEnd.code).toBe("taken");
    expect(see({}, 1).controlEnd).toBeUndefined();
  }
});

test("a lost link is told for a while after the robot is back, and not again after the next outage", () => {
  const see = page({ ...drivenBy("me"), control: { state: "driving" } });
  see({ ...ended("link_lost"), state: undefined });
  see({}, 60_000);
  expect(see(drivenBy(undefined)).controlEnd.code).toBe("link_lost");
  expect(see({}, 10_000).controlEnd).toBeUndefined();
  see({ state: undefined });
  expect(see(drivenBy(undefined)).controlEnd).toBeUndefined();
});

test.each([
  ["its time is up", {}, 4000],
  ["the driver drives on", { commanding: true }, 0],
  ["another takes control", drivenBy("b"), 0],
  ["the robot goes out of reach", { state: undefined }, 0],
])("a confirmation ends when %s", (_when, change, afterMs) => {
  const see = page(drivenBy("me"));
  expect(see(stop("confirmed")).ownStop.state).toBe("confirmed");
  expect(see(change, afterMs).ownStop).toBeUndefined();
});

test("a failed stop stays until the robot reports a stop, and a failed emergency stop until it latches", () => {
  const stopped = drivenBy("a", { epoch: 2, lastStop: { code: "stop" } });
  for (const emergency of [false, true]) {
    const see = page(drivenBy("a"));
    see(stop("failed", emergency));
    expect(see({}, 3_600_000).ownStop.state).toBe("failed");
    expect(see(stopped).ownStop?.state).toBe(emergency ? "failed" : undefined);
    see(drivenBy("a", { epoch: 3, latch: {} }));
    expect(see(drivenBy("a", { epoch: 4 })).ownStop).toBeUndefined();
  }
});

test("why the robot stopped expires, and ends at once with a new press", () => {
  const see = page(drivenBy("me"));
  const watchdog = (epoch) => drivenBy("me", { epoch, lastStop: { code: "watchdog" } });
  expect(see(watchdog(2)).robotStop.code).toBe("watchdog");
  expect(see({}, 10_000).robotStop).toBeUndefined();
  expect(see(watchdog(3)).robotStop.code).toBe("watchdog");
  expect(see({ commanding: true }).robotStop).toBeUndefined();
});

test("a confirmation that comes through the SFU while the hub is away is shown", () => {
  const see = page({ state: undefined });
  expect(see(stop("confirmed")).ownStop?.state).toBe("confirmed");
});

test("a confirmation that comes after the driver has driven on is not shown", () => {
  const see = page(drivenBy("me"));
  see(stop("failed"));
  see({ commanding: true });
  expect(see(stop("confirmed")).ownStop).toBeUndefined();
});

test("an earlier stop is not taken for the failed one when a driver leaves at rest", () => {
  const lastStop = { code: "stop", message: "Ada stopped the robot." };
  const see = page(drivenBy("a", { lastStop }));
  see(stop("failed"));
  expect(see(drivenBy(undefined, { epoch: 2, lastStop })).ownStop?.state).toBe("failed");
  expect(see(drivenBy(undefined, { epoch: 3, lastStop })).ownStop).toBeUndefined();
});

/** What a page observes while it asks an arm for these values, and the base for nothing. */
function arm(values, cause?) {
  const still = { vx: 0, vy: 0, wz: 0 };
  const now = (value) => ({ get: () => value });
  const { commanding, moving } = observationOf({
    state: now(undefined),
    control: now(undefined),
    lastStop: now(undefined),
    commanded: now(still),
    commandedStreams: now(new Map(values && [["joints", values]])),
    feedback: now({ output: still, cause }),
  });
  return { commanding, moving };
}

test("moving an arm ends a stop's confirmation, and the reason for a stop", () => {
  const see = page({ ...drivenBy("me"), ...arm(undefined) });
  expect(see(stop("confirmed")).ownStop.state).toBe("confirmed");
  expect(see(arm([0])).ownStop).toBeUndefined();

  const stopped = drivenBy("me", { epoch: 2, lastStop: { code: "video" } });
  expect(see({ ...stopped, ...arm(undefined) }).robotStop.code).toBe("video");
  expect(see(arm([0])).robotStop).toBeUndefined();
});

test("the reason for a short gap ends soon after a held arm moves on", () => {
  const see = page({ ...drivenBy("me"), ...arm([1]) });
  see({ ...drivenBy("me", { epoch: 2, lastStop: { code: "watchdog" } }), ...arm([1], { code: "watchdog" }) });
  expect(see({}, 2000).robotStop.code).toBe("watchdog");
  see(arm([1]));
  expect(see({}, 1000).robotStop).toBeUndefined();
});
