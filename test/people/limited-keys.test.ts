/** Keys with a speed limit or an expiry, from a real hub to a real bridge. SFU packets are in browser.test.ts. */
import { Code } from "@connectrpc/connect";
import { beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { callBidiStream } from "../../protocol/rpc/call-stream.ts";
import { tx } from "../../robot/index.ts";
import { addKey, authFilePath } from "../../services/shared/access/auth-file.ts";
import { signIn } from "../../web/sdk/index.ts";
import { rpcCaller, startApiRig, takeLease } from "../api/callers.ts";
import { recordMotors } from "../cockpit/pages.ts";
import { defer, tempFolder, testSignal } from "../support/cleanup.ts";
import { runReins } from "../support/command.ts";
import { eventually, gather } from "../support/eventually.ts";
import { startTestHub } from "../support/rig.ts";

const FAST = { vx: 3, vy: 4, wz: 0.5 };
const MOVE = { twist: FAST, duration: "0.1s" };

let rig;
let motors;
const taken = [];
beforeAll(async () => {
  motors = recordMotors({ maxLinear: 5, streams: { arm: (values) => taken.push(values) } });
  const on = (value) => void taken.push(value);
  rig = await startApiRig(
    {
      drive: motors.drive,
      channels: { goal: tx({ publish: "shared", moves: true, on }), chat: tx({ publish: "shared", on }) },
    },
    { keys: { slow: { role: "admin", max_speed: 0.2 } } },
  );
});
beforeEach(async () => {
  await eventually(() => expect(rig.robot.drive.state.get().driver).toBeUndefined());
  motors.writes.length = 0;
  taken.length = 0;
});

describe("a key with a speed limit", () => {
  const byDrive = async (key) => (await takeLease(rig, key)).hold(FAST);
  const byMove = (key) => rig.client(TeleopService, key).move({ twist: FAST, duration: { nanos: 1e8 } });
  const byJsonRpc = async (key) => (await rpcCaller(rig, key)).call("teleop.move", MOVE);
  const byMcp = async (key) => {
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${rig.url}/mcp`), { requestInit }));
    defer(() => client.close());
    await client.callTool({ name: "move", arguments: { ...FAST, seconds: 0.1 } });
  };
  const byToken = async (key) => byMove((await signIn({ url: rig.url, key })).token);
  const topSpeed = () => Math.max(...motors.writes.map(({ vx, vy }) => Math.hypot(vx, vy)));

  test.each([
    ["Drive", byDrive],
    ["Move", byMove],
    ["JSON-RPC", byJsonRpc],
    ["MCP", byMcp],
    ["a token", byToken],
  ])("is held to it through %s, in the direction that it asked for", async (_how, drive) => {
    await drive(rig.keys.slow);
    const expected = { vx: expect.closeTo(0.12), vy: expect.closeTo(0.16) };
    await eventually(() => expect(motors.writes).toContainEqual(expect.objectContaining(expected)));
    expect(topSpeed()).toBeLessThanOrEqual(0.2 + 1e-12);
  });

  test("limits nobody else", async () => {
    await byMove(rig.keys.driver);
    expect(topSpeed()).toBe(5);
  });

  test("may publish, but not a goal", async () => {
    const publish = (channel) => rig.client(RouterService, rig.keys.slow).publish({ channel, json: "7" });
    await expect(publish("goal")).rejects.toThrow(/not_permitted: "goal" can move .* 0.2 m\/s/);
    await publish("chat");
    expect(taken).toEqual([7]);
  });

  test.each(["robot.head", "robot.look", "robot.enable", "inspect.setParameter", "inspect.callService"])(
    "may not call %s, even with the lease",
    async (method) => {
      await takeLease(rig, rig.keys.slow);
      const { error } = await (await rpcCaller(rig, rig.keys.slow)).call(method);
      expect(error.message).toContain("limit of 0.2 m/s");
      expect(rig.heads).toEqual([]);
    },
  );

  test.each([
    ["slow", []],
    ["driver", [[1]]],
  ])("a further stream from the key %s gives the robot %j", async (name, expected) => {
    const driver = await takeLease(rig, rig.keys[name]);
    await driver.hear("beacon");
    const twist = (value) => driver.send("command", driver.command({ case: "twist", value }));
    twist({});
    driver.send("command", driver.command({ case: "stream", value: { name: "arm", values: [1] } }));
    twist({ vx: 0.1 });
    await motors.run({ vx: 0.1 });
    expect(taken.filter(Boolean)).toEqual(expected);
  });

  test("is only a viewer to a bridge that does not say that it enforces limits", async () => {
    const keys = { old: { role: "robot" }, slow: { role: "driver", max_speed: 0.2 } };
    const hub = await startTestHub({ keys });
    const arrived = [];
    const link = hub.client(SignallingService, hub.keys.old).link;
    callBidiStream(link, { signal: testSignal() }, (stream) => {
      stream.send({ message: { case: "register", value: { instance: "1", manifest: { id: "old" } } } });
      return ({ message }) => {
        if (message.case !== "arrived") return;
        arrived.push(message.value);
        stream.send({ message: { case: "verdict", value: { sessionId: message.value.id, accepted: true } } });
      };
    }).catch(() => {});
    await eventually(() => hub.client(SignallingService, hub.keys.slow).getRobot({}));
    expect(arrived).toMatchObject([{ name: "slow", role: Role.VIEWER }]);
    await expect(hub.client(TeleopService, hub.keys.slow).move({})).rejects.toMatchObject({
      code: Code.PermissionDenied,
      rawMessage: expect.stringContaining("too old to enforce"),
    });
  });
});

test("a key's expiry ends its calls and its lease, and it can then only stop", async () => {
  const expires = new Date(Date.now() + 2500).toISOString();
  const key = addKey(authFilePath(rig.hub.state), { name: "brief", role: "driver", expires });
  const { token } = await signIn({ url: rig.url, key });
  const joins = [key, token].map((credential) =>
    gather(rig.client(SignallingService, credential).join({}, { signal: testSignal() })),
  );
  const driver = await takeLease(rig, key);
  driver.hold({ vx: 1 });
  await motors.run({ vx: 1 });

  for (const { ended } of joins) expect((await ended).code).toBe(Code.Unauthenticated);
  await motors.run({ vx: 0 });
  await eventually(() => expect(rig.robot.drive.state.get().driver).toBeUndefined());
  await eventually(() => expect(signIn({ url: rig.url, key })).rejects.toThrow("This key has expired."));
  for (const credential of [key, token]) {
    const refused = rig.client(AuthService, credential).listSessions({});
    await expect(refused).rejects.toMatchObject({ code: Code.Unauthenticated });
    await rig.client(TeleopService, credential).stop({});
  }
});

test("the command makes such a key, lists it, and refuses limits that it cannot read", async () => {
  const state = tempFolder();
  const key = (...args) => runReins(["key", ...args, "--state", state]);
  const add = (...flags) => key("add", "guest", "--role", "driver", ...flags);
  const [speed, time] = await Promise.all([add("--max-speed", "0"), add("--expires", "8")]);
  expect([speed.stderr, time.stderr]).toEqual([
    expect.stringContaining("above 0"),
    expect.stringContaining("with its unit"),
  ]);
  await add("--max-speed", "0.2", "--expires", "8h");
  const listed = JSON.parse((await key("list", "--json")).stdout);
  expect(listed.max_speed).toBe(0.2);
  expect((Date.parse(listed.expires) - Date.now()) / 3600_000).toBeCloseTo(8, 1);
});
