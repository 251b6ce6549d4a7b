import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect as connectTcp, createServer } from "node:net";
import { Writable } from "node:stream";
import { createClient } from "@connectrpc/connect";
import { expect, test } from "@jest/globals";
import { pino } from "pino";
import { SignallingService } from "../protocol/gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../protocol/gen/reins/v1/teleop_pb.ts";
import { callBidiStream } from "../protocol/rpc/call-stream.ts";
import { hubTransport } from "../protocol/rpc/hub-transport.ts";
import { Hub } from "../robot/bridge/link/hub.ts";
import { bridge, startBridge } from "../robot/index.ts";
import { authFilePath, removeKey } from "../services/shared/access/auth-file.ts";
import { connect, signIn } from "../web/sdk/index.ts";
import { defer, tempFolder, testSignal } from "./support/cleanup.ts";
import { eventually } from "./support/eventually.ts";
import { startRig, startTestHub } from "./support/rig.ts";
import { redialSoon } from "./support/timers.ts";

const portOf = (url) => Number(new URL(url).port);

/** A server on loopback that counts its connections and hands each to `serve`. */
async function tcpServer(serve) {
  const sockets = [];
  const server = createServer((socket) =>
    serve(
      socket.on("error", () => {}),
      sockets.push(socket),
    ),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  defer(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { sockets, url: `http://127.0.0.1:${server.address().port}` };
}

const relayTo = (url) =>
  tcpServer((socket) => socket.pipe(connectTcp(portOf(url), "127.0.0.1").on("error", () => {})).pipe(socket));

test("a page and a bridge ride out a restart of the hub", async () => {
  const rig = await startRig();
  const page = await connect({ url: rig.url, key: rig.keys.viewer, signal: testSignal() });
  await rig.hub.close();
  await eventually(() => expect(page.link.get().state).toBe("reconnecting"));
  await eventually(() => expect(rig.robot.audience.get()).toEqual([]));
  await startTestHub({ state: rig.hub.state, keepPort: portOf(rig.url) });
  await eventually(() => expect(page.link.get().state).toBe("online"));
  expect(rig.robot.audience.get()).toMatchObject([{ name: "viewer" }]);
});

test("a hub that has never answered gets four tries, or any number with wait", async () => {
  redialSoon();
  const [impatient, patient] = await Promise.all(
    [1, 2].map(() => tcpServer((socket) => socket.resetAndDestroy())),
  );
  const waiting = await startBridge({
    id: "rover",
    state: tempFolder(),
    hubs: [{ url: patient.url, key: "k" }],
    wait: true,
  });
  defer(() => waiting.close());
  await expect(
    bridge({ id: "rover", state: tempFolder(), hubs: [{ url: impatient.url, key: "k" }] }),
  ).rejects.toThrow(`gave up on the hub at ${impatient.url}`);
  // One more connection asks whether TLS is the cause.
  expect(impatient.sockets).toHaveLength(5);
  await eventually(() => expect(patient.sockets.length).toBeGreaterThan(5));
});

test.each([
  ["a wrong key", () => "reins_wrong", "rover"],
  ["a person's key", (keys) => keys.admin, "rover"],
  ["another robot's key", (keys) => keys.rover, "crane"],
])("%s is auth_failed, with no second try", async (_what, keyOf, id) => {
  const rig = await startRig();
  const relay = await relayTo(rig.url);
  const hubs = [{ url: relay.url, key: keyOf(rig.keys) }];
  await expect(rig.startRobot({ id, hubs, state: tempFolder(), wait: true })).rejects.toThrow(/^auth_failed/);
  expect(relay.sockets).toHaveLength(1);
});

test("removing a robot's key takes it offline", async () => {
  const rig = await startRig();
  removeKey(authFilePath(rig.hub.state), "rover");
  await expect(rig.robot.closed).rejects.toThrow(/^auth_failed/);
  expect((await rig.client(SignallingService, rig.keys.admin).listRobots({})).robots).toEqual([]);
});

test("a robot whose key is edited, and still names it, comes back", async () => {
  const rig = await startRig();
  const page = await connect({ url: rig.url, key: rig.keys.viewer, signal: testSignal() });
  const states = [];
  page.link.subscribe(({ state }) => states.push(state));
  rig.robot.closed.catch((error) => states.push(error.message));
  const path = authFilePath(rig.hub.state);
  writeFileSync(
    path,
    readFileSync(path, "utf8").replace(
      /^ +- rover$/m,
      (line) => `${line}\n${line.replace("rover", "crane")}`,
    ),
  );
  await eventually(() => expect(states.at(-1)).toBe("online"));
});

test("a second bridge with the same id is refused while the first answers", async () => {
  const rig = await startRig();
  const page = await connect({ url: rig.url, key: rig.keys.viewer, signal: testSignal() });
  const states = [];
  page.link.subscribe(({ state }) => states.push(state));
  await expect(rig.startRobot({ state: tempFolder() })).rejects.toThrow(
    'another bridge is online as "rover"',
  );
  expect(states).toEqual([]);
});

test("a silent bridge is replaced, and its dying links do not remove the successor", async () => {
  const rig = await startRig();
  await rig.robot.close();
  const relay = await relayTo(rig.url);
  const first = await rig.startRobot({ hubs: [{ url: relay.url, key: rig.keys.rover }] });
  for (const socket of relay.sockets) socket.unpipe();
  const outputs = [];
  await rig.startRobot({ state: tempFolder(), drive: (_twist, cause) => outputs.push(cause) });
  await first.close();
  for (const socket of relay.sockets) socket.destroy();
  await rig.client(TeleopService, rig.keys.viewer).stop({});
  expect(outputs).toHaveLength(1);
  expect((await rig.client(SignallingService, rig.keys.viewer).getRobot({})).manifest.drive).toBeDefined();
});

test("a link without signalling's registration is refused", async () => {
  const rig = await startRig();
  const { link } = rig.client(TeleopService, rig.keys.rover, "rover");
  await expect(callBidiStream(link, { signal: testSignal() }, () => () => {})).rejects.toThrow(
    "has not registered",
  );
});

test("a bridge of another version is taken", async () => {
  const rig = await startRig();
  await rig.robot.close();
  const { link } = rig.client(SignallingService, rig.keys.rover, "rover");
  callBidiStream(link, { signal: testSignal() }, (stream) => {
    stream.send({
      message: { case: "register", value: { instance: "a", manifest: { id: "rover", version: "9.9.9" } } },
    });
    return () => {};
  }).catch(() => {});
  const list = () => rig.client(SignallingService, rig.keys.viewer).listRobots({});
  await eventually(async () =>
    expect((await list()).robots).toMatchObject([{ id: "rover", version: "9.9.9" }]),
  );
});

test("a robot's own hub works while its remote hub is down, and says so once", async () => {
  const lines = [];
  const log = pino(
    { level: "warn" },
    new Writable({ write: (stream, _encoding, done) => done(void lines.push(JSON.parse(stream))) }),
  );
  const remote = await tcpServer((socket) => socket.resetAndDestroy());
  const outputs = [];
  const serve = { port: 0, host: "127.0.0.1", rtc: false };
  const drive = ({ vx }) => outputs.push(vx);
  const robot = await bridge({
    id: "rover",
    state: tempFolder(),
    serve,
    hubs: [{ url: remote.url, key: "k" }],
    drive,
    log,
  });
  defer(() => robot.close());
  const { token } = await signIn({ url: robot.url, pin: robot.pin });
  await createClient(TeleopService, hubTransport({ url: robot.url, token })).move({
    twist: { vx: 0.25 },
    duration: { nanos: 2e8 },
  });
  expect([outputs[0], outputs.at(-1)]).toEqual([0.25, 0]);
  await eventually(() => expect(remote.sockets.length).toBeGreaterThan(1));
  expect(lines).toMatchObject([{ hub: remote.url }]);
  await robot.close();
  await expect(fetch(`${robot.url}/healthz`)).rejects.toThrow();
});

test("a taken port is a clear error", async () => {
  const { url } = await tcpServer(() => {});
  const serve = { port: portOf(url), host: "127.0.0.1", rtc: false };
  await expect(bridge({ id: "rover", state: tempFolder(), serve })).rejects.toThrow(
    `port ${portOf(url)} is taken`,
  );
});

test("a link that an older hub lacks is logged once, and does not count as down", async () => {
  const { url, keys } = await startTestHub({ keys: { rover: { role: "robot" } } });
  const warnings = [];
  const log = pino({ level: "warn" }, { write: (line) => warnings.push(JSON.parse(line).msg) });
  const hub = new Hub("rover", { url, key: keys.rover }, log, testSignal());
  const newer = { ...TeleopService.method.link, name: "LinkOfALaterVersion" };
  const { link } = createClient({ ...TeleopService, methods: [newer] }, hub.transport);
  hub.link("later", link, () => () => {});
  expect(hub.links.get()).toEqual({ later: false });
  hub.registration.set({ token: "", rtc: false });
  await eventually(() => expect(hub.links.get()).toEqual({}));
  expect(warnings).toEqual(["the hub has no later link: upgrade it to use that"]);
});
