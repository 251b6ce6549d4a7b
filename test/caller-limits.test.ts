/** What one caller sends or holds open costs the others nothing. bench/faults times the same loads. */
import { once } from "node:events";
import { request } from "node:http";
import { fromJson } from "@bufbuild/protobuf";
import { timestampFromMs, ValueSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { createConnectTransport } from "@connectrpc/connect-web";
import { beforeAll, expect, test } from "@jest/globals";
import { WebSocket } from "ws";
import { AuthService } from "../protocol/gen/reins/v1/auth_pb.ts";
import { RouterService } from "../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../protocol/gen/reins/v1/teleop_pb.ts";
import { rpcCaller, startApiRig, takeLease } from "./api/callers.ts";
import { defer, testSignal } from "./support/cleanup.ts";
import { eventually, gather } from "./support/eventually.ts";

const PUBLISH = "reins.v1.RouterService/Publish";

let rig;
beforeAll(async () => {
  rig = await startApiRig();
});

/** Sends only the start of a body, so an answer shows that the rest was not waited for. */
async function refusalOf(method, key, bytes) {
  const headers = { "content-type": "application/json", authorization: `Bearer ${key}` };
  const post = request(`${rig.url}/${method}`, { method: "POST", headers, agent: false }).on(
    "error",
    () => {},
  );
  defer(() => post.destroy());
  post.write(" ".repeat(bytes));
  const [response] = await once(post, "response");
  return JSON.parse(Buffer.concat(await response.toArray()).toString());
}

async function openSocket(path) {
  const socket = new WebSocket(`${rig.url.replace("http", "ws")}/${path}`).on("error", () => {});
  defer(() => socket.terminate());
  await once(socket, "open");
  return socket;
}

async function tokenExpiringIn(key, ms) {
  const { session } = await rig.client(AuthService).authenticate({ key });
  return rig.hub.tokens.signSession({ ...session, expireTime: timestampFromMs(Date.now() + ms) });
}

test("a caller is checked before its body is read", async () => {
  expect(await refusalOf(PUBLISH, "", 1)).toMatchObject({ code: "unauthenticated" });
  expect(await refusalOf(PUBLISH, rig.keys.viewer, 1)).toMatchObject({ code: "permission_denied" });
  expect(await refusalOf("reins.robot.v1.SystemService/Info", "", 1)).toMatchObject({
    code: "unauthenticated",
  });
});

test.each([
  ["reins.v1.AuthService/Authenticate", 16],
  ["reins.robot.v1.SystemService/Authenticate", 16],
  [PUBLISH, 256],
])("%s is refused as soon as its body passes %d KiB", async (method, kibibytes) => {
  expect(await refusalOf(method, rig.keys.driver, (kibibytes << 10) + 1)).toEqual({
    code: "resource_exhausted",
    message: `a request of this method has at most ${kibibytes} KiB`,
  });
});

test.each([false, true])(
  "a value of too many elements is refused undecoded (binary: %s)",
  async (useBinaryFormat) => {
    const router = createClient(RouterService, createConnectTransport({ baseUrl: rig.url, useBinaryFormat }));
    const headers = { authorization: `Bearer ${rig.keys.driver}` };
    const publish = (elements) =>
      router.publish({ channel: "none", value: fromJson(ValueSchema, elements) }, { headers });
    await expect(publish(Array(40_000).fill([]))).rejects.toThrow("too_large: the value is past the limit");
    await expect(publish(Array(16_383).fill(0))).rejects.toThrow('the robot has no channel "none"');
  },
);

test("one caller's half-sent bodies are refused past its share, and another's large request is served", async () => {
  const halves = Array.from({ length: 140 }, () => refusalOf(PUBLISH, rig.keys.driver, 9000));
  expect((await Promise.any(halves)).message).toContain("128 large requests are being read already");
  const headers = { "content-type": "application/json", authorization: `Bearer ${rig.keys.other}` };
  const body = `{}${" ".repeat(9000)}`;
  const answer = await fetch(`${rig.url}/reins.v1.TeleopService/GetState`, { method: "POST", headers, body });
  expect(answer.status).toBe(200);
});

test("a socket's call is refused before its first message, and a message past the limit closes it", async () => {
  const headOf = (key) => JSON.stringify({ headers: [["authorization", `Bearer ${key}`]] });
  const stranger = await openSocket("reins.v1.RouterService/Subscribe");
  stranger.send(headOf("wrong"));
  expect(JSON.parse((await once(stranger, "message"))[0]).error.code).toBe("unauthenticated");

  const viewer = await openSocket("reins.v1.RouterService/Subscribe");
  viewer.send(headOf(rig.keys.viewer));
  viewer.send(Buffer.alloc((256 << 10) + 1));
  expect((await once(viewer, "close"))[0]).toBe(1009);
});

test("a long line at /rpc that follows its sign-in at once is served", async () => {
  const caller = await rpcCaller(rig);
  void caller.call("system.authenticate", { key: rig.keys.viewer });
  expect(await caller.call("robot.health", Array(130_000).fill(0))).toHaveProperty("result");
});

test("a thousand stops from a viewer get no other person's stop refused", async () => {
  const sessionManager = new Http2SessionManager(rig.url);
  defer(() => sessionManager.abort());
  const teleop = createClient(TeleopService, createGrpcTransport({ baseUrl: rig.url, sessionManager }));
  const as = (key) => ({ headers: { authorization: `Bearer ${key}` } });
  let answered = 0;
  const flood = Array.from({ length: 1000 }, () =>
    teleop
      .stop({}, as(rig.keys.viewer))
      .catch(() => {})
      .then(() => answered++),
  );
  // The emergency stop's answer also waits for the disk, so the count is taken when the robot latches.
  let answeredBeforeLatch;
  const note = ({ latch }) => {
    if (latch) answeredBeforeLatch ??= answered;
  };
  defer(rig.robot.drive.state.subscribe(note));
  await teleop.stop({}, as(rig.keys.other));
  expect((await teleop.emergencyStop({}, as(rig.keys.other))).state.latch).toBeDefined();
  expect(answeredBeforeLatch).toBeLessThan(500);
  await Promise.all(flood);
  await rig.client(TeleopService, rig.keys.admin).resetEmergencyStop({});
});

test("one session's Joins are refused past its share, and the owner still gets in", async () => {
  const sessionManager = new Http2SessionManager(rig.url);
  defer(() => sessionManager.abort());
  const signalling = createClient(
    SignallingService,
    createGrpcTransport({ baseUrl: rig.url, sessionManager }),
  );
  const headers = { authorization: `Bearer ${rig.keys.viewer}` };
  const joins = Array.from({ length: 1009 }, () =>
    gather(signalling.join({ viewerId: "same" }, { headers })),
  );
  expect((await Promise.race(joins.map(({ ended }) => ended))).code).toBe(Code.ResourceExhausted);
  const owner = gather(rig.client(SignallingService, rig.keys.admin).join({}, { signal: testSignal() }));
  await eventually(() => expect(owner.messages).not.toEqual([]));
});

test("a session's calls end when it expires, and it can then stop the robot and do nothing else", async () => {
  const token = await tokenExpiringIn(rig.keys.driver, 2500);
  const driver = await takeLease(rig, token);
  await driver.closed;
  await eventually(async () =>
    expect((await rig.client(TeleopService, rig.keys.admin).getState({})).state.driver).toBeUndefined(),
  );
  const teleop = rig.client(TeleopService, token);
  await eventually(() => expect(teleop.getState({})).rejects.toMatchObject({ code: Code.Unauthenticated }));
  await teleop.stop({});
  expect((await teleop.emergencyStop({})).state.latch).toBeDefined();
  await expect(teleop.resetEmergencyStop({})).rejects.toMatchObject({ code: Code.Unauthenticated });
  const caller = await rpcCaller(rig, token);
  expect(await caller.call("teleop.stop")).toHaveProperty("result");
  expect((await caller.call("system.authenticate", { token })).result.authenticated).toBeFalsy();
  await rig.client(TeleopService, rig.keys.admin).resetEmergencyStop({});
});

test("a session that expired long ago, or was ended, cannot stop the robot", async () => {
  const old = await tokenExpiringIn(rig.keys.driver, -6 * 60_000);
  await expect(rig.client(TeleopService, old).stop({})).rejects.toMatchObject({ code: Code.Unauthenticated });
  const ended = await tokenExpiringIn(rig.keys.driver, -1000);
  const { id } = await rig.hub.tokens.readSession(ended);
  await rig.client(AuthService, rig.keys.admin).endSession({ sessionId: id });
  await eventually(() =>
    expect(rig.client(TeleopService, ended).stop({})).rejects.toMatchObject({ code: Code.Unauthenticated }),
  );
});
