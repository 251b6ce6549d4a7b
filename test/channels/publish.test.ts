import { fromJson, toJson } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { beforeAll, expect, test } from "@jest/globals";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { defineDecoder, rx, tx } from "../../robot/index.ts";
import { PublishError, registerEncoder } from "../../web/sdk/index.ts";
import { eventually } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";
import { shortenWaits } from "../support/timers.ts";
import { isWatched, listen, openPage } from "./pages.ts";

const SHARED = { publish: "shared", maxHz: 1000 };
const delivered = [];
const keep = (value) => void delivered.push(value);
const fail = () => Promise.reject(new Error("the gripper is jammed"));
const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);
let rig;
let page;

beforeAll(async () => {
  const celsius = defineDecoder("celsius.json.v1", (degrees, context) => ({ degrees, context }));
  const channels = {
    echo: tx({ ...SHARED, on: async (value) => value }),
    note: tx({ ...SHARED, on: keep }),
    goal: tx("point.json.v1", { ...SHARED, moves: true, on: keep }),
    grip: tx({ ...SHARED, on: fail }),
    deaf: tx(SHARED),
    rare: tx({ ...SHARED, maxHz: 0.001, on: keep }),
    dock: tx({ ...SHARED, requiredScope: "navigate", on: keep }),
    closed: tx({ on: keep }),
    heat: tx(celsius, { ...SHARED, on: (value) => value }),
    ticks: rx({ maxHz: 1000 }),
  };
  rig = await startRig(
    { channels, drive: () => {} },
    { keys: { pilot: { role: "driver", scopes: ["navigate"] } } },
  );
  page = await openPage(rig);
});

test("the promise carries the handler's result, with every value as it was", async () => {
  const value = { n: Number.NaN, big: 9007199254740993n, deep: nested(99), text: "é" };
  expect(await page.channels.publish("echo", value)).toEqual(value);
});

test("the promise resolves only once the handler has finished", async () => {
  const work = Promise.withResolvers();
  const started = Promise.withResolvers();
  rig.robot.channels.deaf.on(() => {
    started.resolve();
    return work.promise;
  });
  const answer = page.channels.publish("deaf", 1);
  await started.promise;
  expect(await Promise.race([answer, page.channels.publish("echo", "overtook")])).toBe("overtook");
  work.resolve("done");
  expect(await answer).toBe("done");
  rig.robot.channels.deaf.on(undefined);
});

test("a decoder of one's own gets the page's encoding of the value, and its context", async () => {
  registerEncoder("celsius.json.v1", (kelvin) => kelvin - 273);
  const before = Date.now();
  const { degrees, context } = await page.channels.publish("heat", 293);
  expect(degrees).toBe(20);
  expect(context).toMatchObject({
    robot: "rover",
    channel: "heat",
    viewer: "driver",
    forwardingId: expect.stringMatching(/./),
  });
  expect(context.sentMs).toBeGreaterThanOrEqual(before);
  expect(context.receivedMs).toBeGreaterThanOrEqual(context.sentMs);
});

test.each([
  ["decode_failed", "goal", { x: "here", y: 0 }, "x: Invalid input"],
  ["decode_failed", "goal", { x: Number.NaN, y: 0 }, "x: Invalid input"],
  ["publish_failed", "grip", 1, "the gripper is jammed"],
  ["publish_failed", "deaf", 1, "nothing on the robot listens"],
  ["too_large", "note", "é".repeat(17_000), "34002 bytes"],
  ["too_deep", "note", nested(101), "100 deep"],
  ["missing_scope", "dock", true, '"navigate"'],
  ["not_publishable", "closed", 1, "publish: shared"],
  ["not_publishable", "ticks", 1, "publish: shared"],
  ["not_publishable", "nowhere", 1, 'no channel "nowhere"'],
  ["not_publishable", "tele_cmd_vel", { vx: 1 }, "drive output"],
])(
  "%s on %s reaches the promise, delivers nothing, and other channels go on",
  async (reason, channel, value, words) => {
    delivered.length = 0;
    const ticks = listen(page, "ticks");
    await isWatched(rig.robot.channels.ticks);
    const error = await page.channels.publish(channel, value).catch((failure) => failure);
    expect(error).toBeInstanceOf(PublishError);
    expect(error).toMatchObject({ reason, message: expect.stringContaining(words) });
    rig.robot.channels.ticks.send("still here");
    await ticks.sees(["still here"]);
    expect(delivered).toEqual([]);
    ticks.leave();
    await isWatched(rig.robot.channels.ticks, false);
  },
);

test("the scope lets its holder publish, and no viewer may", async () => {
  await expect((await openPage(rig, "pilot")).channels.publish("dock", true)).resolves.toBeUndefined();
  await expect((await openPage(rig, "viewer")).channels.publish("note", 1)).rejects.toMatchObject({
    reason: "not_permitted",
  });
});

test("the rate is limited for each viewer, and for all together", async () => {
  await page.channels.publish("rare", 1);
  await expect(page.channels.publish("rare", 2)).rejects.toMatchObject({
    reason: "too_fast",
    message: expect.stringContaining("one viewer"),
  });
  const other = await openPage(rig, "other");
  await expect(other.channels.publish("rare", 3)).rejects.toMatchObject({
    reason: "too_fast",
    message: expect.stringContaining("all viewers"),
  });
});

test("a channel that moves the robot is refused while another drives, and while latched", async () => {
  const goal = { x: 1, y: 2 };
  delivered.length = 0;
  const other = await openPage(rig, "other");
  await other.drive.take({ blind: true });
  await expect(page.channels.publish("goal", goal)).rejects.toMatchObject({
    reason: "another_drives",
    message: "other is driving.",
  });
  await other.channels.publish("goal", goal);
  rig.robot.drive.emergencyStop("a test");
  await expect(other.channels.publish("goal", goal)).rejects.toMatchObject({ reason: "latched" });
  await other.channels.publish("note", "this moves nothing");
  expect(delivered).toEqual([goal, "this moves nothing"]);
});

test("a plain client publishes a value, meets the same limits, and cannot deliver one id twice", async () => {
  const router = rig.client(RouterService, rig.keys.driver);
  const { result } = await router.publish({ channel: "echo", value: fromJson(ValueSchema, { a: [1] }) });
  expect(toJson(ValueSchema, result)).toEqual({ a: [1] });
  await expect(router.publish({ channel: "echo", json: JSON.stringify(nested(101)) })).rejects.toThrow(
    "too_deep",
  );
  await expect(router.publish({ channel: "echo", json: "{" })).rejects.toThrow("decode_failed");
  delivered.length = 0;
  for (const id of ["a", "a", "b"]) await router.publish({ channel: "note", json: `"${id}"`, id });
  expect(delivered).toEqual(["a", "b"]);
});

test("with no answer in ten seconds, or a robot that goes first, the outcome is unknown", async () => {
  let calls = 0;
  const on = () => new Promise(() => calls++);
  const own = await startRig({ channels: { hang: tx({ ...SHARED, on }) } });
  const { channels } = await openPage(own);
  const unknown = (words) => ({ reason: "outcome_unknown", message: expect.stringContaining(words) });
  const restoreWaits = shortenWaits("services/router/channels/robot-link.ts", 10_000);
  await expect(channels.publish("hang", 1)).rejects.toMatchObject(unknown("did not answer"));
  restoreWaits();
  const second = channels.publish("hang", 2).catch((error) => error);
  await eventually(() => expect(calls).toBe(2));
  await own.robot.close();
  expect(await second).toMatchObject(unknown("the outcome is unknown"));
  expect(calls).toBe(2);
});
