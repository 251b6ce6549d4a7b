import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { HUB_METHODS, STANDARD_API } from "../../protocol/jsonrpc/methods.ts";
import { methodName } from "../../protocol/permit/classify.ts";
import { defer } from "../support/cleanup.ts";
import { eventually, gather } from "../support/eventually.ts";
import { bleCaller, connectCaller, localCaller, rpcCaller, startApiRig, takeLease } from "./callers.ts";
import { roomCaller, WITH_RTC } from "./room.ts";

// Who may call what. It is written out here, and must never be derived from the permit table.
const words = (text) => text.trim().split(/\s+/);
const SIGN_IN = words("system.authenticate");
const READ = words(`hello system.info system.services robot.health robot.stop net.status net.scan
  update.status update.log update.show update.listInstalled update.check update.subscribe`);
const CHANGE = words("system.setName system.reboot");
const WATCH = words("robot.subscribe");
const MOVE = words("robot.head robot.look robot.enable");
const RESTART = words("update.apply update.rollback update.select");
const BESIDE = words("net.connect net.forget pad.pair");
const OWNER = words(`system.pairingPin system.setPairingPin system.clearPinAttempts update.pin
  update.resetToGolden robot.move robot.remoteSessionActive`);

const DIAGNOSE = words("inspect.diagnostics");
const INSPECT = words("inspect.log inspect.graph inspect.describe inspect.openTopic inspect.parameters");
const CONFIGURE = words("inspect.setParameter inspect.callService");

const HUB_SIGN_IN = words("auth.authenticate");
const HUB_VIEWER = words(`signalling.listRobots signalling.getRobot get_frame teleop.stop teleop.emergencyStop
  teleop.stopAll teleop.listKnownRobots teleop.getState signalling.listHelp`);
const HUB_DRIVER = words(`teleop.drive teleop.move signalling.claimHelp signalling.releaseHelp
  signalling.resolveHelp`);
const HUB_RESET = words("teleop.resetEmergencyStop teleop.resetAll teleop.forgetRobot");
const CONNECT_VIEWER = words(`auth.listSessions auth.endSession signalling.join signalling.watchCamera
  router.watch router.watchVideo router.subscribe router.listRoutes teleop.watchState signalling.watchFleet
  signalling.watchHelp router.getMapTiles`);
const CONNECT_DRIVER = words(`router.publish router.markIncident router.startEpisode router.keepEpisode
  router.discardEpisode router.watchEpisodes`);
const CONNECT_ADMIN = words(`auth.listKeys auth.createKey auth.removeKey auth.listInvites auth.createInvite
  auth.cancelInvite auth.listMembers auth.createBan auth.listBans auth.liftBan auth.listAuditEntries`);
const CONNECT_ROBOT = words(`signalling.link signalling.getTicket router.link router.linkPipe teleop.link
  router.linkVideo router.linkIncidents router.linkEpisodes encoder.encode`);

function remote(transport, role) {
  const rank = ["viewer", "driver", "leaseholder", "admin"].indexOf(role);
  const hub = transport !== "webrtc";
  const connect = transport === "connect";
  return [
    SIGN_IN,
    hub && HUB_SIGN_IN,
    connect && words("auth.redeemInvite auth.beginSingleSignOn auth.finishSingleSignOn"),
    role === "admin" && connect && CONNECT_ADMIN,
    rank >= 0 && [READ, WATCH, hub && DIAGNOSE, hub && HUB_VIEWER, connect && CONNECT_VIEWER],
    rank >= 1 && [CHANGE, hub && HUB_DRIVER, connect && CONNECT_DRIVER],
    role === "leaseholder" && MOVE,
    role === "admin" && hub && [HUB_RESET, INSPECT].flat(),
    role === "admin" && connect && words("router.listIncidents router.readIncident"),
    role === "robot" && connect && CONNECT_ROBOT,
  ]
    .flat(2)
    .filter(Boolean);
}

/** Params that pass the gate or not like any others, and change nothing. */
const HARMLESS = { "auth.endSession": { session_id: "none" }, "signalling.watchCamera": { camera: "none" } };

let rig;
beforeAll(async () => {
  rig = await startApiRig({}, WITH_RTC);
});

/** The methods that the gate lets through. Each refusal must name its method and its transport. */
async function walk(caller, transport) {
  const served = [];
  for (const { name, desc } of [...STANDARD_API.values(), ...HUB_METHODS.values()]) {
    const { error } = await caller.call(name, HARMLESS[name]);
    if (error?.code === 14) {
      const called = transport === "connect" ? methodName(desc) : name;
      expect(error.message).toMatch(new RegExp(`^${called} is refused over ${transport}: .`));
      continue;
    }
    served.push(name);
    // This robot has no graph for the inspect methods to answer from.
    if (STANDARD_API.has(name) && !name.startsWith("inspect."))
      expect([-32601, -32603, "Unimplemented", "Unavailable"]).not.toContain(error?.code);
  }
  rig.robot.drive.resetEmergencyStop("the test");
  return served.sort();
}

async function credentialOf(role) {
  if (role === "nobody") return undefined;
  if (role === "robot") return rig.keys.rover;
  const key = rig.keys[role === "leaseholder" ? "driver" : role];
  const { token } = await rig.client(AuthService).authenticate({ key });
  await eventually(() => expect(rig.robot.drive.state.get().driver).toBeUndefined());
  if (role === "leaseholder") await takeLease(rig, token);
  return token;
}

function grpcCaller(token) {
  const sessionManager = new Http2SessionManager(rig.url);
  defer(() => sessionManager.abort());
  const signIn = (next) => (request) => {
    if (token) request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
  return connectCaller(
    rig,
    token,
    createGrpcTransport({ baseUrl: rig.url, sessionManager, interceptors: [signIn] }),
  );
}

const SIGNED_IN = ["viewer", "driver", "leaseholder", "admin"];

describe.each([
  ["Connect", "connect", (token) => connectCaller(rig, token), ["nobody", ...SIGNED_IN, "robot"]],
  ["gRPC", "connect", grpcCaller, ["nobody", ...SIGNED_IN, "robot"]],
  ["/rpc", "websocket", (token) => rpcCaller(rig, token), ["nobody", ...SIGNED_IN]],
  ["the room", "webrtc", (token) => roomCaller(rig, token), SIGNED_IN],
])("over %s", (_title, transport, open, roles) => {
  test.each(roles)("%s reaches its own methods and no others", async (role) => {
    const caller = await open(await credentialOf(role));
    expect(await walk(caller, transport)).toEqual(remote(transport, role).sort());
  });
});

test("a robot's key opens no /rpc socket", async () => {
  await expect(rpcCaller(rig, rig.keys.rover)).rejects.toThrow("403");
});

test("without a sign-in there is no ticket, and so no way into the room", async () => {
  const { messages, ended } = gather(rig.client(SignallingService).join({}));
  expect((await ended).rawMessage).toContain("sign in first");
  expect(messages).toEqual([]);
});

test("BLE serves only sign-in before the PIN", async () => {
  expect(await walk(await bleCaller(rig, ""), "ble")).toEqual(SIGN_IN);
});

test("BLE serves what someone beside the robot needs after the PIN", async () => {
  const expected = [SIGN_IN, READ, CHANGE, RESTART, BESIDE].flat();
  expect(await walk(await bleCaller(rig), "ble")).toEqual(expected.sort());
});

test("the local socket serves the whole robot API, and none of the hub's methods", async () => {
  const expected = [
    SIGN_IN,
    READ,
    CHANGE,
    WATCH,
    MOVE,
    RESTART,
    BESIDE,
    OWNER,
    DIAGNOSE,
    INSPECT,
    CONFIGURE,
  ].flat();
  expect(expected.sort()).toEqual([...STANDARD_API.keys()].sort());
  expect(await walk(await localCaller(rig), "local")).toEqual(expected);
});

describe("a subscription stays open while other calls are answered", () => {
  test.each([
    ["Connect", () => connectCaller(rig, rig.keys.viewer)],
    ["gRPC", () => grpcCaller(rig.keys.viewer)],
    ["/rpc", () => rpcCaller(rig, rig.keys.viewer)],
    ["the room", () => roomCaller(rig, rig.keys.viewer)],
    ["BLE", () => bleCaller(rig)],
    ["the local socket", () => localCaller(rig)],
  ])("over %s", async (_title, open) => {
    const caller = await open();
    const progress = caller.subscribe("update.subscribe", "update.progress");
    await eventually(() => expect(progress()).toHaveLength(1));
    expect((await caller.call("update.status")).result.version).toMatch(/^1\./);
    expect((await caller.call("update.listInstalled")).result.releases[0].version).toBe("1.0.0");
    expect((await caller.call("update.check")).error).toBeUndefined();

    rig.remoteSessionsCount = false;
    defer(() => (rig.remoteSessionsCount = true));
    await (await localCaller(rig)).call("update.resetToGolden");
    await eventually(() =>
      expect(progress().at(-1)).toEqual({ phase: "done", version: "1.0.0", percent: 100 }),
    );
  });
});

test("update.apply is refused over WebRTC with its reason, waits for that session to go, and then works over BLE", async () => {
  const own = await startApiRig({}, WITH_RTC);
  const { token } = await own.client(AuthService).authenticate({ key: own.keys.admin });
  const page = await roomCaller(own, token);
  const ble = await bleCaller(own);
  expect((await page.call("update.apply")).error).toMatchObject({
    code: 14,
    message: "update.apply is refused over webrtc: the restart would cut this session; use BLE",
  });
  expect((await ble.call("update.apply")).error.message).toContain("a remote session is active");

  await own.client(AuthService, token).endSession({});
  const local = await localCaller(own);
  await eventually(async () =>
    expect((await local.call("robot.remoteSessionActive")).result.active).toBe(false),
  );
  expect((await ble.call("update.apply")).result).toEqual({ version: "1.1.0" });
});
