import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { serveDaemon } from "../../robot/index.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { connectCaller, localCaller, rpcCaller, startApiRig, takeLease } from "./callers.ts";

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
  rig = await startApiRig({ drive: { watchdogMs: 300 }, api: { sockets: { robot: path } } });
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
