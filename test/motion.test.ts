/** Motion that does not pass through the drive output, from a real hub to a real bridge. */
import { globSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "@jest/globals";
import { hubSecrets } from "../protocol/access/secrets.ts";
import { Tokens } from "../protocol/access/tokens.ts";
import { AuthService } from "../protocol/gen/reins/v1/auth_pb.ts";
import { RouterService } from "../protocol/gen/reins/v1/router_pb.ts";
import { SessionSchema } from "../protocol/gen/reins/v1/session_pb.ts";
import { TeleopService } from "../protocol/gen/reins/v1/teleop_pb.ts";
import { tx } from "../robot/index.ts";
import { record } from "../robot/record/record.ts";
import { authFilePath, removeKey } from "../services/shared/access/auth-file.ts";
import { createLog } from "../util/log.ts";
import { localCaller, startApiRig } from "./api/callers.ts";
import { runPython } from "./robots/python.ts";
import { tempFolder } from "./support/cleanup.ts";
import { openDrive, PATIENT } from "./support/driver.ts";
import { eventually } from "./support/eventually.ts";

async function setUp(options = {}) {
  const [goals, cancels] = [[], []];
  const on = (value) => {
    if (value === "wall") throw new Error("no path");
    goals.push(value);
  };
  const rig = await startApiRig({
    channels: { goal: tx({ publish: "shared", moves: true, maxHz: 1000, on }) },
    ...options,
  });
  rig.robot.drive.events.on("cancel", ({ cause }) => cancels.push(cause));
  const send = (credential, value = 1) =>
    rig.client(RouterService, credential).publish({ channel: "goal", json: JSON.stringify(value) });
  const state = async () => (await rig.client(TeleopService, rig.keys.viewer).getState({})).state;
  return { ...rig, goals, cancels, send, state };
}

test("after Stop a publisher and a caller of a method are refused, with the reason, until they pause", async () => {
  const rig = await setUp();
  const program = await localCaller(rig);
  await Promise.all([rig.send(rig.keys.driver, 1), program.call("robot.head", { yaw: 0.1 })]);
  rig.robot.drive.stop("Bob");
  const [refusal, reply] = await Promise.all([
    rig.send(rig.keys.driver, 2).catch((error) => error),
    program.call("robot.head", { yaw: 0.2 }),
  ]);
  expect(refusal.message).toMatch(/interrupted: Bob stopped the robot\. Send nothing .* for 2 s/);
  expect(reply.error.message).toContain("Bob stopped the robot.");
  await sleep(2050);
  await Promise.all([rig.send(rig.keys.driver, 3), program.call("robot.head", { yaw: 0.3 })]);
  expect([rig.goals, rig.heads.map(({ yaw }) => yaw)]).toEqual([
    [1, 3],
    [0.1, 0.3],
  ]);
});

test("everyone sees whose goal it is, a rejected goal changes nothing, and taking control cancels it", async () => {
  const rig = await setUp();
  await rig.send(rig.keys.driver);
  await expect(rig.send(rig.keys.other, "wall")).rejects.toThrow("no path");
  rig.robot.drive.navigating(true);
  await eventually(async () =>
    expect((await rig.state()).goal).toMatchObject({ name: "driver", channel: "goal", following: true }),
  );
  await openDrive(rig.client(TeleopService, rig.keys.admin)).hear("granted");
  expect([rig.cancels, rig.robot.drive.state.get().goal]).toEqual([["taken"], undefined]);
});

test("a goal is cancelled when its sender's key is removed, session is ended or PIN is changed", async () => {
  const rig = await setUp();
  const ends = [
    [rig.keys.driver, () => removeKey(authFilePath(rig.hub.state), "driver")],
    [await rig.signIn(), (sessionId) => rig.client(AuthService, rig.keys.admin).endSession({ sessionId })],
    [
      await rig.signIn(),
      async () => (await localCaller(rig)).call("system.setPairingPin", { pin: "908172" }),
    ],
  ];
  for (const [credential, end] of ends) {
    await rig.send(credential);
    expect(rig.cancels).toEqual([]);
    await end(rig.robot.drive.state.get().goal.sessionId);
    await eventually(() => expect(rig.cancels).toEqual(["session_ended"]));
    rig.cancels.length = 0;
  }
});

test("a stop that odometry has not followed raises an alarm for a viewer, with no further reading", async () => {
  const rig = await setUp({ drive: { write() {}, stopWithinMs: 100 } });
  rig.robot.drive.odometry({ vx: 0.5, vy: 0, wz: 0 });
  expect(rig.robot.drive.state.get().movingByItself).toBe(true);
  rig.robot.drive.stop("Bob");
  await eventually(async () => expect((await rig.state()).alarm).toBeDefined());
  rig.robot.drive.odometry({ vx: 0, vy: 0, wz: 0 });
  expect(rig.robot.drive.state.get().alarm).toBeUndefined();
});

test("a driver's session stops driving when it expires", async () => {
  const outputs = [];
  const rig = await setUp({ drive: { ...PATIENT, write: ({ vx }, cause) => outputs.push([vx, cause]) } });
  const tokens = new Tokens(hubSecrets(rig.hub.state).token);
  const session = await tokens.readSession(await rig.signIn());
  const expireTime = timestampFromMs(Date.now() + 3000);
  const token = await tokens.signSession(create(SessionSchema, { ...session, expireTime }));
  openDrive(rig.client(TeleopService, token)).hold({ vx: 0.5 });
  await eventually(() => expect(outputs).toContainEqual([0.5, "command"]));
  await eventually(() =>
    expect(outputs.at(-1)).toEqual([0, expect.stringMatching(/session_ended|released/)]),
  );
});

test("the black box holds every publish, call and stream command that moved the robot", async () => {
  const head = [];
  const streams = { head: (values) => values && head.push(values) };
  const rig = await setUp({ drive: { ...PATIENT, write() {}, streams } });
  const folder = tempFolder();
  const box = await record(rig.robot, { folder, log: createLog("test") });
  const counts = Array.from({ length: 20 }, (_, count) => count);
  for (const count of counts) await rig.send(rig.keys.driver, count);
  await (await localCaller(rig)).call("robot.head", { yaw: 0.1 });
  const driver = openDrive(rig.client(TeleopService, rig.keys.driver));
  await driver.hear("beacon");
  driver.send("command", driver.command({ case: "twist", value: {} }));
  for (const count of counts)
    driver.send("command", driver.command({ case: "stream", value: { name: "head", values: [count] } }));
  await eventually(() => expect(head).toHaveLength(counts.length));
  await box.close();

  const messages = await runPython("read_mcap.py", ...globSync(join(folder, "*.mcap")));
  const on = (topic) => messages.filter(([name]) => name === `/reins/${topic}`).map(([, , value]) => value);
  expect(on("publish")).toEqual(
    counts.map((count) => ({ sender: "driver", channel: "goal", json: `${count}` })),
  );
  expect(on("stream")).toEqual(counts.map((count) => ({ driver: "driver", name: "head", values: [count] })));
  expect(on("call")).toMatchObject([{ method: "robot.head", json: expect.stringContaining('"yaw":0.1') }]);
  expect(on("cancel")).toEqual([{ cause: "taken" }]);
});
