import { statSync } from "node:fs";
import { connect as connectTo } from "node:net";
import { join } from "node:path";
import { Code, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { expect, test } from "@jest/globals";
import getPort from "get-port";
import { BridgeService } from "../../protocol/gen/reins/v1/bridge_pb.ts";
import { EncoderService } from "../../protocol/gen/reins/v1/encoder_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { BridgeSocket } from "../../robot/adapters/socket/service.ts";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { monotonicMs } from "../../util/clock.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { signIn } from "../../web/sdk/index.ts";
import { isOffered, listen, openPage } from "../channels/pages.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { spawnReins, startReins } from "../support/command.ts";
import { openDrive } from "../support/driver.ts";
import { eventually, gather } from "../support/eventually.ts";
import { signal, startProcess } from "../support/process.ts";
import { startRig } from "../support/rig.ts";
import { firstValue, signedIn, workerOf } from "./conformance.ts";

function programAt(path) {
  const nodeOptions = { createConnection: () => connectTo(path) };
  return createClient(BridgeService, createGrpcTransport({ baseUrl: "http://localhost", nodeOptions }));
}

async function startSocket({ ask = false, drives = false } = {}) {
  const socket = new BridgeSocket({ drives, validMs: drives ? 300 : undefined });
  const rig = await startRig({
    consent: ask ? socket.consentRequests.consent : undefined,
    drive: socket.write,
  });
  const path = join(tempFolder(), "bridge.sock");
  defer(await socket.serve(rig.robot, path));

  const program = programAt(path);
  const hear = (method, request = {}) => gather(program[method](request, { signal: testSignal() }));
  return { rig, path, program, hear };
}

const json = (name, value) => ({ name, content: { case: "json", value } });
const first = ({ messages }) => eventually(() => messages[0] ?? Promise.reject(new Error("nothing came")));

test("only the owner can open the socket, and the hub does not serve it to anyone", async () => {
  const { rig, path } = await startSocket();
  expect(statSync(path).mode & 0o777).toBe(0o600);
  const call = rig
    .client(BridgeService, rig.keys.admin)
    .giveLocalInput({ input: { case: "twist", value: { vx: 1 } } });
  await expect(call).rejects.toMatchObject({ code: expect.any(Number) });
  expect(rig.robot.drive.state.get().local).toBe(false);
});

test("a program gives a GPS fix, asks for help, and hears the outcome", async () => {
  const { rig, program, hear } = await startSocket();
  const hub = await signIn({ url: rig.url, key: rig.keys.driver });
  await program.declare({ channels: [{ name: "gps", encoding: "gps.json.v1" }] });
  await expect(program.send(json("gps", '{"lat": 1}'))).rejects.toThrow("latitude");
  await program.send(json("gps", '{"latitude": 1, "longitude": 2, "altitudeM": NaN}'));

  expect(await hear("askForHelp", { reason: " " }).ended).toMatchObject({ code: Code.InvalidArgument });
  const [stuck, lost] = ["stuck", "lost"].map((reason) => hear("askForHelp", { reason }));
  await eventually(async () => expect(await hub.help.list()).toHaveLength(2));
  expect(await program.withdrawHelp({ reason: "lost" })).toMatchObject({ withdrawn: true });
  await hub.help.resolve(
    (await hub.help.list()).find(({ reason }) => reason === "stuck"),
    "freed",
  );
  expect(await Promise.all([stuck.ended, lost.ended])).toEqual([undefined, undefined]);
  expect([stuck.messages.at(-1), lost.messages.at(-1)]).toMatchObject([
    { state: "resolved", operator: "driver", note: "freed" },
    { state: "withdrawn" },
  ]);
  await eventually(async () =>
    expect((await hub.robots())[0].status.fix).toMatchObject({ latitude: 1, longitude: 2 }),
  );
});

test("a program declares channels, learns which are watched, and sends values and frames", async () => {
  const { rig, program, hear } = await startSocket();
  const channels = [{ name: "gps" }, { name: "blob", encoding: "mine.v1" }];
  await program.declare({ channels });
  await program.declare({ channels });
  expect(await program.send(json("gps", "1"))).toMatchObject({ watched: false });
  const state = hear("followState");
  const page = await openPage(rig);
  const [gps, blob] = [listen(page, "gps"), listen(page, "blob")];
  await eventually(() => expect(state.messages.at(-1).watched.toSorted()).toEqual(["blob", "gps"]));
  await program.send(json("gps", '{"covariance": [NaN], "id": 9007199254740993}'));
  await program.send({
    name: "blob",
    content: { case: "frame", value: { payload: Uint8Array.of(7), meta: { n: 1 } } },
  });
  await gps.sees([{ covariance: [Number.NaN], id: 9007199254740993n }]);
  await eventually(() =>
    expect(blob.frames.map(({ payload, meta }) => [...payload, meta])).toEqual([[7, { n: 1 }]]),
  );
  gps.leave();
  await eventually(() => expect(state.messages.at(-1).watched).toEqual(["blob"]));
});

test("what cannot work is refused with its cause", async () => {
  const { program, hear } = await startSocket();
  await program.declare({ cameras: ["front"], channels: [{ name: "odom" }] });
  await expect(program.send(json("nope", "1"))).rejects.toThrow('"nope" is not declared');
  await expect(program.send(json("odom", '{"x": 1, "y": "2", "yaw": 0}'))).rejects.toThrow(
    "no pose.json.v1: y:",
  );
  await expect(program.send(json("odom", "{"))).rejects.toMatchObject({ code: Code.InvalidArgument });
  await expect(program.send(json("odom", " ".repeat(2 ** 20 + 1)))).rejects.toThrow("over 1 MiB");
  await expect(program.send(json("front", "1"))).rejects.toThrow("send a picture");
  await expect(program.declare({ channels: [{ name: "odom", maxHz: 1 }] })).rejects.toThrow("in another way");
  await expect(program.declare({ channels: [{ name: "a", delivery: "soon" }] })).rejects.toThrow(
    'not "soon"',
  );
  await expect(program.declare({ channels: [{ name: "tele_cmd_vel", publish: "shared" }] })).rejects.toThrow(
    "drive output",
  );
  expect(await hear("receiveTwists").ended).toMatchObject({ code: Code.FailedPrecondition });
});

test("a viewer's publish settles with the program's answer, and fails with no program", async () => {
  const { rig, program, hear } = await startSocket();
  await program.declare({ channels: [{ name: "dock", publish: "shared", maxHz: 1000 }] });
  await isOffered(rig, "dock");
  const { channels } = await openPage(rig);
  await expect(channels.publish("dock", 0)).rejects.toThrow("no program on the robot receives");
  const inputs = hear("receiveInput", { channel: "dock" });
  expect(await hear("receiveInput", { channel: "dock" }).ended).toMatchObject({ code: Code.AlreadyExists });
  const answered = async (answer) => {
    const published = channels.publish("dock", { bay: 2 }).catch((error) => error);
    const input = await first(inputs);
    expect(inputs.messages.pop()).toMatchObject({ json: '{"bay":2}', viewer: "driver" });
    await program.answerInput({ id: input.id, answer });
    return published;
  };
  expect(await answered({ case: "resultJson", value: '{"eta": 4}' })).toEqual({ eta: 4 });
  expect(await answered({ case: "error", value: "bay taken" })).toMatchObject({ reason: "publish_failed" });
});

test("a program accepts one session and declines another", async () => {
  const { rig, program, hear } = await startSocket({ ask: true });
  const decide = async (key, accept) => {
    const opening = openPage(rig, key).catch((error) => error);
    const { guest } = await first(hear("receiveGuests"));
    expect(guest.name).toBe(key);
    await program.giveConsent({ guestId: guest.id, accept });
    return opening;
  };
  expect((await decide("viewer", false)).message).toContain("declined");
  expect((await decide("driver", true)).id).toBe("rover");
  await expect(program.giveConsent({ guestId: "nobody", accept: true })).rejects.toThrow("no longer waits");
});

test("the cockpit is told while no program receives the twists, and a button on the robot latches", async () => {
  const { rig, program, hear } = await startSocket({ drives: true });
  const { state } = rig.robot.drive;
  await eventually(() => expect(state.get().warning).toContain("No program"));
  hear("receiveTwists");
  await eventually(() => expect(state.get().warning).toBe(""));
  await program.giveLocalInput({ input: { case: "emergencyStopBy", value: "bumper" } });
  expect(state.get().latch.by).toBe("bumper");
});

test("the Python example is seen and driven, and stops by itself when the bridge freezes", async () => {
  const folder = join(PACKAGE_ROOT, "examples", "any-language");
  const reins = await signedIn(await startReins(["run", join(folder, "robot.yaml"), "--no-rtc"]));
  const cart = startProcess([PACKAGE_PYTHON, "-B", join(folder, "robot.py"), reins.socket]);
  expect(await eventually(() => reins.client(EncoderService).getFrame({}))).toMatchObject({
    width: 320,
    height: 240,
  });
  openDrive(reins.client(TeleopService)).hold({ vx: 2 });
  await cart.until(() => expect(cart.lines).toContain("motors 0.5 0.0"));
  const page = await reins.open();
  await eventually(async () => expect((await firstValue(page, "odom")).x).toBeGreaterThan(0));

  // With both processes frozen, no zero can come and no call ends.
  const pids = [reins.pid, workerOf(reins)];
  for (const pid of pids) signal(pid, "SIGSTOP");
  defer(() => signal(pids[1], "SIGCONT"));
  await cart.until(() => expect(cart.lines.at(-1)).toBe("motors 0.0 0.0"));
});

test("the pad on the robot drives while no hub answers", async () => {
  const file = join(PACKAGE_ROOT, "examples", "any-language", "robot.yaml");
  const hub = `http://127.0.0.1:${await getPort()}`;
  const reins = spawnReins(["run", file, "--hub", hub, "--wait"], { env: { REINS_KEY: "unused" } });
  const program = programAt(join(reins.state, "robots", "cart", "bridge.sock"));
  // Nothing drives until a program receives the twists.
  await eventually(() => program.declare({}));
  Array.fromAsync(program.receiveTwists({}, { signal: testSignal() })).catch(() => {});
  await eventually(async () => {
    for (const vx of [0, 0.25]) await program.giveLocalInput({ input: { case: "twist", value: { vx } } });
    expect(reins.drives()).toContainEqual(expect.objectContaining({ vx: 0.25, cause: "local" }));
  });
});

test("a picture is as old as its program says", async () => {
  const { rig, program } = await startSocket();
  await program.declare({ cameras: ["front"] });
  const { frames } = listen(await openPage(rig), "front");
  const captureMs = monotonicMs() - 2000;
  const value = { format: "rgb8", width: 16, height: 16, data: new Uint8Array(768), captureMs };
  await eventually(async () => {
    await program.send({ name: "front", content: { case: "picture", value } });
    expect(frames[0].captureMs).toBeCloseTo(captureMs, -1);
  });
});
