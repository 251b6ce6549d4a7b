import { expect, test } from "@jest/globals";
import { statusOf } from "./status.ts";

const DRIVING = {
  offer: { maxAgeMs: 500 },
  viewerId: "me",
  mayDrive: true,
  link: { state: "online" },
  state: { driver: { name: "Guest", viewerId: "me" } },
  control: { state: "driving" },
};
const words = (changes) => Object.values(statusOf({ ...DRIVING, ...changes })).join(" | ");

test("a round trip that is too long is named as the cause, with its figure and the limit", () => {
  const cause = { code: "stale", message: "Too late." };
  expect(words({ cause, roundTripMs: 612.4 })).toContain(
    "The round trip is 612 ms. The robot allows 500 ms.",
  );
  expect(words({ cause, roundTripMs: 202 })).toContain(
    "The round trip is too long. The robot allows 500 ms.",
  );
});

test("a stop that failed is shown above any other trouble", () => {
  const ownStop = { state: "failed", reason: "the robot did not answer" };
  const link = { state: "reconnecting", reason: "offline" };
  expect(words({ ownStop, link, control: { state: "none" } })).toMatch(/^danger \| Stop not confirmed/);
});

test("a confirmed stop does not hide another reason for not moving", () => {
  const ownStop = { state: "confirmed" };
  expect(words({ ownStop, cause: { code: "stop", message: "Guest stopped it." } })).toContain(
    "Stop confirmed",
  );
  expect(words({ ownStop, cause: { code: "video", message: "Frozen." } })).toBe(
    "warn | Stop confirmed | Frozen.",
  );
});

test.each([
  { cause: { code: "video", message: "The robot will not move." } },
  { cause: { code: "stale", message: "Too late." } },
  { robotStop: { code: "watchdog", message: "So it stopped." } },
  { limit: { assist: "obstacle", scale: 0, message: "In the way." } },
])("a robot that navigates is not said to stand still for its driver's trouble: %j", (trouble) => {
  const following = words({ ...trouble, state: { goal: { name: "Ada", following: true } } });
  const byItself = words({ ...trouble, state: { movingByItself: true } });
  expect([following, byItself].map((line) => line.split(" | ")[1])).toEqual([
    "Following Ada's goal",
    "Moving by itself",
  ]);
  for (const line of [following, byItself]) {
    expect(line).not.toContain("will not move");
    expect(line.includes("You cannot drive now")).toBe("cause" in trouble);
  }
});

test("a driver is not told of a reconnect in a part that driving does not use", () => {
  expect(words({ link: { state: "reconnecting", reason: "down" } })).toContain("You are driving");
});

test("a slow camera's owner is told what to set, and a fast camera's freeze is called a freeze", () => {
  const cause = { code: "video", message: "Frozen." };
  const offer = { maxVideoAgeMs: 700 };
  expect(words({ offer, cause, cameraHz: 1 })).toContain("set drive.max_video_age_ms to 3000");
  expect(words({ offer, cameraHz: 1 })).toContain("set drive.max_video_age_ms to 3000");
  expect(words({ offer, cause, cameraHz: 30 })).toContain("Frozen.");
});

test("a healthy hub is not said to be shutting down", () => {
  const reason = "the hub is shutting down";
  const back = { control: { state: "none" }, state: {} };
  expect(words({ ...back, controlEnd: { code: "link_lost", message: reason } })).toMatch(/was interrupted/);
  expect(words({ ...back, ownStop: { state: "failed", reason }, reconnected: true })).toMatch(/is back/);
});

test("nobody is said to drive only when the robot has said so", () => {
  expect(words({ control: { state: "none" }, state: undefined })).toContain("Waiting for the robot");
  expect(words({ control: { state: "none" }, state: {} })).toContain("Nobody is driving");
});

test("a goal and motion without an owner are shown to a watcher and to the driver", () => {
  const goal = { name: "Ada", following: true };
  for (const control of [{ state: "none" }, { state: "driving" }]) {
    expect(words({ control, state: { goal } })).toContain("Following Ada's goal");
    expect(words({ control, state: { goal: { name: "Ada" } } })).toContain("Ada sent a goal");
    expect(words({ control, state: { movingByItself: true } })).toContain("Moving by itself");
  }
});

test("the screen does not say that a robot has stopped while it moves", () => {
  const [ownStop, latch] = [{ state: "confirmed" }, { by: "Bob" }];
  expect(words({ ownStop, state: { movingByItself: true } })).toContain("not come to rest");
  expect(words({ ownStop, state: { goal: { name: "Ada", following: true } } })).toContain("Following");
  expect(words({ state: { latch, movingByItself: true } })).toContain("moving by itself");
  expect(words({ ownStop, state: { latch, alarm: { message: "Still moving." } } })).toBe(
    "danger | Not stopped | Still moving. The emergency stop is latched by Bob.",
  );
});

test("a stop's confirmation does not say that the motors are at rest while another can drive on", () => {
  const watching = { ownStop: { state: "confirmed" }, control: { state: "none" } };
  expect(words({ ...watching, state: { driver: { name: "Ada", viewerId: "ada" } } })).toBe(
    "good | Stop confirmed | Ada still has control, and can drive on.",
  );
  expect(words({ ...watching, state: {} })).toContain("has stopped its motors");
});

test("a stop's confirmation does not speak for motors that Reins does not drive", () => {
  const stopped = { ownStop: { state: "confirmed" }, control: { state: "none" }, state: {} };
  expect(words({ ...stopped, offer: undefined })).toBe(
    "warn | Stop confirmed | Reins does not control this robot's motors.",
  );
});

test("a robot that does not answer is not said to stand still", () => {
  expect(words({ cause: { code: "no_beacon", message: "Silent." } })).toBe("warn | No answer | Silent.");
});

test.each([
  ["video", "was frozen"],
  ["local", "had control"],
])("a stop for %s is told in the past once its cause is over", (code, past) => {
  expect(words({ robotStop: { code, message: "It is so now." } })).toContain(past);
});

test("someone who has given up control is not told that they watch themselves drive", () => {
  expect(words({ control: { state: "none" } })).toContain("Giving up control");
});

test.each([
  {},
  { driver: { name: "Ada" } },
  { goal: { name: "Ada", following: true } },
  { latch: { by: "Ada" } },
  { local: true },
])("what a silent robot last said is not given as true now: %j", (state) => {
  const controlEnd = { code: "link_lost" };
  expect(words({ silent: true, control: { state: "none" }, controlEnd, state })).toMatch(
    /^warn \| No answer/,
  );
});
