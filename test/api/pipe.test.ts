import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { AuthService } from "../../lib/gen/reins/v1/auth_pb.ts";
import { serveDaemon } from "../../robot/index.ts";
import { connect } from "../../web/sdk/index.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { bleCaller, connectCaller, localCaller, rpcCaller, startApiRig, takeLease } from "./callers.ts";

/** A daemon that the test plays by hand: `heard` has each line, and the socket that it came on. */
async function handDaemon(path) {
  const heard = [];
  const sockets = new Set();
  const server = createServer((socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    createInterface({ input: socket })
      .on("line", (line) => heard.push({ line, socket, ...JSON.parse(line) }))
      .on("error", () => {});
  });
  await once(server.listen(path), "listening");
  const close = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  };
  defer(close);
  const next = () => eventually(() => heard.shift() ?? Promise.reject(new Error("the daemon heard nothing")));
  const answer = ({ socket, id }, result = {}) =>
    socket.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
  return { heard, sockets, close, next, answer };
}

let rig;
let path;
beforeAll(async () => {
  path = join(tempFolder(), "robotd.sock");
  rig = await startApiRig({ api: { sockets: { robot: path } } });
});

const audited = () => readFileSync(join(rig.folder, "audit", "robot.jsonl"), "utf8");

describe.each([
  ["the local socket", () => localCaller(rig)],
  ["/rpc", () => rpcCaller(rig, rig.keys.driver)],
])("over %s", (_title, open) => {
  test("whatever the daemon emits reaches its caller as it was, and nobody else", async () => {
    const daemon = await handDaemon(path);
    const [caller, other] = [await open(), await open()];
    await other.call("hello");
    void caller.call("robot.health");
    const lines = [
      '{ "method":"odd", "n": 9007199254740993 }',
      '{"id":77,"result":1.0}',
      '{"id":1,"result":"é"}',
    ];
    (await daemon.next()).socket.write(`${lines.join("\n")}\n`);
    await eventually(() => expect(caller.lines).toEqual(lines));
    expect(other.lines).toHaveLength(1);
  });

  test("a dead daemon is an error that names it, and a restarted one is dialled again", async () => {
    const caller = await open();
    const { error } = await caller.call("robot.health");
    expect(error).toMatchObject({ code: -32603, message: expect.stringContaining('daemon "robot"') });
    await serveDaemon(path, { "robot.health": () => ({ healthy: true }) }, testSignal());
    expect((await caller.call("robot.health")).result).toEqual({ healthy: true });
  });

  test("a call that may have run fails when its daemon dies, and is not sent again", async () => {
    const daemon = await handDaemon(path);
    const caller = await open();
    const first = caller.call("robot.health", { n: 1 });
    (await daemon.next()).socket.destroy();
    expect((await first).error).toMatchObject({
      code: -32603,
      message: expect.stringContaining("may have run"),
    });
    void caller.call("robot.health", { n: 2 });
    expect((await daemon.next()).params).toEqual({ n: 2 });
  });

  test("each subscription has a connection of its own, which rpc.cancel or leaving closes", async () => {
    const daemon = await handDaemon(path);
    const caller = await open();
    void caller.call("robot.subscribe");
    void caller.call("robot.subscribe");
    await eventually(() => expect(daemon.sockets.size).toBe(2));
    expect((await caller.call("rpc.cancel", { id: 1 })).result).toEqual({});
    await eventually(() => expect(daemon.sockets.size).toBe(1));
    caller.close();
    await eventually(() => expect(daemon.sockets.size).toBe(0));
  });

  test("a batch, a second method or a second line gets nothing past the gate", async () => {
    const daemon = await handDaemon(path);
    const caller = await open();
    const reset = '"method":"teleop.link"';
    caller.write(`[{"jsonrpc":"2.0","id":1,${reset}}]`);
    caller.write(`{"jsonrpc":"2.0","id":2,${reset},"Method":"x","method":"robot.health","params":["\\n{}"]}`);
    expect((await daemon.next()).line).toBe(
      '{"jsonrpc":"2.0","id":2,"method":"robot.health","params":["\\n{}"]}',
    );
    expect(caller.replies()[0].error).toMatchObject({
      code: -32600,
      message: expect.stringContaining("batches"),
    });
  });

  test("robot.stop sends a zero while the daemon hangs", async () => {
    const daemon = await handDaemon(path);
    const caller = await open();
    void caller.call("robot.health");
    await daemon.next();
    rig.outputs.length = 0;
    expect((await caller.call("robot.stop", { any: "thing" })).result).toEqual({});
    expect(rig.outputs).toMatchObject([{ vx: 0, vy: 0, wz: 0 }]);
  });

  test("a method that nobody has classified reaches no daemon", async () => {
    const { error } = await (await open()).call("robot.selfDestruct");
    expect(error).toMatchObject({ code: -32601, message: expect.stringContaining("robot.selfDestruct") });
  });
});

describe("a method that moves", () => {
  test("is refused on the robot without the lease, and the refusal is audited", async () => {
    const { error } = await connectCaller(rig, rig.keys.driver).call("robot.head");
    expect(error).toMatchObject({ code: 14, message: expect.stringContaining("take control first") });
    await eventually(() =>
      expect(audited()).toMatch(/"refusal".*RobotService\/Head.*"connect".*take control/),
    );
  });

  test("is dropped by a stop while it waits for the call before it", async () => {
    const daemon = await handDaemon(path);
    await takeLease(rig, rig.keys.driver);
    const caller = await rpcCaller(rig, rig.keys.driver);
    void caller.call("robot.head", { yaw: 1 });
    const second = caller.call("robot.head", { yaw: 2 });
    await caller.call("hello");
    const first = await daemon.next();
    await caller.call("robot.stop");
    daemon.answer(first);
    expect((await second).error.message).toContain("stopped while it waited");
    expect(daemon.heard).toEqual([]);
  });

  test("is refused on the local socket too while the emergency stop is latched", async () => {
    const caller = await localCaller(rig);
    rig.robot.drive.emergencyStop("Ada");
    defer(() => rig.robot.drive.resetEmergencyStop("Ada"));
    rig.outputs.length = 0;
    for (const method of ["robot.move", "robot.head"]) {
      expect((await caller.call(method, { vx: 0.1 })).error.message).toContain("emergency stop is latched");
    }
    expect(rig.outputs).toEqual([]);
  });

  test("robot.move is a local pad: clamped, and zeroed when it goes quiet", async () => {
    const caller = await localCaller(rig);
    rig.outputs.length = 0;
    await caller.call("robot.move", { vx: 0 });
    await caller.call("robot.move", { vx: 50 });
    await eventually(() => expect(rig.outputs.map(({ vx }) => vx)).toEqual([0.8, 0]));
  });
});

describe("over Connect", () => {
  test("params go by their .proto names with their zeros, and the daemon's error keeps its words", async () => {
    const daemon = await handDaemon(path);
    const call = connectCaller(rig, rig.keys.viewer).call("robot.subscribe");
    const { socket, params } = await daemon.next();
    expect(params).toEqual({ hz: 0 });
    socket.write('{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"too slow"}}\n');
    expect((await call).error).toEqual({ code: "InvalidArgument", message: "too slow" });
  });

  test("an answer of the wrong shape names the daemon", async () => {
    await serveDaemon(path, { "robot.health": () => ({ healthy: "very" }) }, testSignal());
    const { error } = await connectCaller(rig, rig.keys.viewer).call("robot.health");
    expect(error.message).toMatch(/daemon "robot".*does not fit.*healthy/);
  });
});

describe("/rpc", () => {
  test("takes a PIN, and calls that follow at once wait for it", async () => {
    const caller = await rpcCaller(rig);
    const signedIn = caller.call("system.authenticate", { pin: rig.robot.pin, name: "Ada" });
    expect((await caller.call("hello")).result.robot).toBe("rover");
    expect((await signedIn).result.authenticated).toBe(true);
  });

  test.each([{ key: "reins_wrong" }, { token: "wrong" }])("stays shut after %j", async (params) => {
    const caller = await rpcCaller(rig);
    expect((await caller.call("system.authenticate", params)).result.authenticated).toBe(false);
    expect((await caller.call("arm.any")).error.message).toBe(
      "arm.any is refused over websocket: sign in first",
    );
  });

  test("ends a subscription, and refuses further calls, when its session ends", async () => {
    const token = await rig.signIn();
    const caller = await rpcCaller(rig, token);
    await caller.call("update.subscribe");
    await rig.client(AuthService, token).endSession({});
    await eventually(() => expect(caller.replies().at(-1)).toMatchObject({ id: 1, error: { code: 14 } }));
    expect((await caller.call("hello")).error.code).toBe(14);
  });

  test("cuts off a caller that stops reading, and nobody else notices", async () => {
    const cutOff = Promise.withResolvers();
    async function flood(_params, call) {
      call.stream();
      while (!call.signal.aborted) await call.notify("robot.state", ["x".repeat(200_000)]);
      cutOff.resolve();
    }
    await serveDaemon(path, { "robot.subscribe": flood }, testSignal());
    const [slow, other] = [await rpcCaller(rig, rig.keys.viewer), await rpcCaller(rig, rig.keys.viewer)];
    await other.call("update.subscribe");
    slow.socket.pause();
    void slow.call("robot.subscribe");
    await cutOff.promise;
    expect((await other.call("update.status")).result.busy).toBe(false);
    expect(other.replies().filter(({ error }) => error)).toEqual([]);
    slow.socket.resume();
    await eventually(() => expect(slow.lines.at(-1).slice(0, 200)).toContain("8 MiB behind"));
  });

  test("holds the lease through teleop.drive, moves under it and gives it up", async () => {
    const caller = await rpcCaller(rig, rig.keys.driver);
    await eventually(() => expect(rig.robot.drive.state.get()).toMatchObject({ local: false }));
    const { id, result } = await caller.call("teleop.drive", { acquire: { blind: true } });
    expect(result.granted.generation).toMatch(/^\d+$/);
    await caller.call("teleop.drive", { heartbeat: {} });
    await caller.call("teleop.move", { twist: { vx: 0.25 }, duration: "0.1s" });
    expect(rig.outputs.at(-2).vx).toBe(0.25);
    expect(caller.notified("teleop.drive")[0]).toHaveProperty("beacon");
    await caller.call("rpc.cancel", { id });
    await eventually(() => expect(rig.robot.drive.state.get().driver).toBeUndefined());
  });

  test("a stop that overtakes a move leaves the robot standing", async () => {
    const caller = await rpcCaller(rig, await rig.signIn());
    const move = caller.call("teleop.move", { twist: { vx: 0.25 }, duration: "5s" });
    await caller.call("teleop.stop");
    const { error, result } = await move;
    expect(error?.message ?? result.cause.code).toMatch(/stop/);
  });
});

describe("the unix sockets", () => {
  test("are closed to other users", () => {
    expect(statSync(join(rig.folder, "api.sock")).mode & 0o777).toBe(0o600);
    expect(statSync(join(rig.folder, "ble.sock")).mode & 0o007).toBe(0);
  });

  test("answer a caller that has finished writing, and then close", async () => {
    const caller = await localCaller(rig);
    caller.socket.end('\uFEFF{"jsonrpc":"2.0","id":1,"method":"net.scan"}\r\n\r\n');
    await caller.closed;
    expect(caller.replies()).toMatchObject([{ result: { networks: [{}, {}] } }]);
  });

  test("refuse an endless line", async () => {
    const caller = await bleCaller(rig, "");
    caller.socket.write("x".repeat((256 << 10) + 1));
    await caller.closed;
    expect(caller.replies()[0].error.message).toBe("a line has at most 256 KiB");
  });
});

describe("the PIN", () => {
  const wrong = () => (rig.robot.pin === "000000" ? "000001" : "000000");

  test("has one limit on guesses over all BLE connections, which the owner clears", async () => {
    const guess = async (pin) =>
      (await (await bleCaller(rig, "")).call("system.authenticate", { pin })).result;
    for (const left of [2, 1, 0]) {
      expect(await guess(wrong())).toMatchObject({ authenticated: false, attempts_remaining: left });
    }
    expect(await guess(rig.robot.pin)).toMatchObject({
      authenticated: false,
      retry_after: expect.any(String),
    });
    await (await localCaller(rig)).call("system.clearPinAttempts");
    expect((await guess(rig.robot.pin)).authenticated).toBe(true);
  });

  test("cuts off BLE callers when it changes", async () => {
    const ble = await bleCaller(rig);
    const local = await localCaller(rig);
    expect((await local.call("system.setPairingPin", { pin: "12345" })).error.code).toBe(-32602);
    const pin = wrong();
    await local.call("system.setPairingPin", { pin });
    await ble.closed;
    expect((await local.call("system.pairingPin")).result).toEqual({ pin });
  });

  test("may be held by the robot's config daemon", async () => {
    const held = { pin: "024680" };
    const methods = {
      "system.pairingPin": () => held,
      "system.setPairingPin": (params) => Object.assign(held, params),
    };
    await serveDaemon(path, methods, testSignal());
    const own = await startApiRig({ api: { sockets: { config: path }, pinDaemon: "config" } });
    expect(own.robot.pin).toBe("024680");
    held.pin = "135791";
    await eventually(() => expect(own.robot.pin).toBe("135791"));
    await (await localCaller(own)).call("system.setPairingPin", { pin: "111222" });
    expect([held.pin, own.robot.pin]).toEqual(["111222", "111222"]);
  });
});

describe("the web SDK without WebRTC", () => {
  async function openPage(key) {
    const page = await connect({ url: rig.url, key });
    defer(page.close);
    return page;
  }

  test("lists what the session may call, with a form for each", async () => {
    const viewer = await (await openPage(rig.keys.viewer)).api.methods();
    const driver = await (await openPage(rig.keys.driver)).api.methods();
    expect(
      driver.filter(({ name }) => !viewer.some((method) => method.name === name)).map(({ name }) => name),
    ).toEqual(["system.setName", "system.reboot", "robot.head", "robot.look", "robot.enable"]);
    expect(driver).toContainEqual({
      name: "robot.head",
      streams: false,
      moves: true,
      params: { yaw: 0, pitch: 0 },
    });
  });

  test("calls, subscribes, and rejects a refusal with its reason", async () => {
    const { api } = await openPage(rig.keys.driver);
    expect(await api.call("system.setName", { name: "Rex" })).toEqual({ name: "Rex" });
    await expect(api.call("update.apply")).rejects.toThrow("use BLE");
    await expect(api.subscribe("hello", {}, () => {})).rejects.toThrow("does not stream");
    const life = new AbortController();
    const heard = [];
    await api.subscribe("update.subscribe", {}, (message) => life.abort(heard.push(message)), life);
    expect(heard).toMatchObject([{ phase: "idle" }]);
  });
});

test("calls that are open when the robot goes offline fail, and the socket works again when it is back", async () => {
  const own = await startApiRig();
  const caller = await rpcCaller(own, own.keys.viewer);
  await caller.call("update.subscribe");
  await own.robot.close();
  await eventually(() => expect(caller.replies().at(-1)).toMatchObject({ id: 1, error: { code: -32603 } }));
  own.robot = await own.startRobot();
  await eventually(async () => expect((await caller.call("update.status")).result.version).toBe("1.0.0"));
});
