import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import sharp from "sharp";
import { Contest, TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { rx, tx } from "../../robot/index.ts";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { output } from "../support/process.ts";
import { rpcCaller, startApiRig, takeLease } from "./callers.ts";
import { RED_CAMERA, repeating } from "./sources.ts";

let rig;
const goals = [];
beforeAll(async () => {
  const travelled = () => rig.outputs.filter(({ vx }) => vx > 0).length;
  rig = await startApiRig({
    cameras: { front: RED_CAMERA },
    channels: {
      odom: rx({ source: repeating(() => ({ x: travelled(), y: 2, z: 0, yaw: 0, ts: 0 })) }),
      cells: rx({ source: repeating(() => ({ cells: Array(40_000).fill(100), depth: Number.NaN })) }),
      secret: rx({ requiredScope: "secrets", source: repeating(() => 1) }),
      goal: tx({ publish: "shared", moves: true, on: (goal) => ({ number: goals.push(goal) }) }),
    },
  });
});

async function expectRed(jpeg) {
  const { channels } = await sharp(jpeg).stats();
  expect(channels.map(({ mean }) => Math.round(mean / 255))).toEqual([1, 0, 0]);
}

async function mcp(key, options = {}) {
  const client = new Client({ name: "test", version: "1" }, options);
  const requestInit = { headers: key ? { authorization: `Bearer ${key}` } : {} };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${rig.url}/mcp`), { requestInit }));
  defer(() => client.close());
  const use = (name, input = {}, callOptions?) => client.callTool({ name, arguments: input }, callOptions);
  const text = async (name, input?) => (await use(name, input)).content[0].text;
  return { client, use, text, json: async (name, input?) => JSON.parse(await text(name, input)) };
}

const leaseIsFree = () => eventually(() => expect(rig.robot.drive.state.get().driver).toBeUndefined());

describe("the official MCP client", () => {
  test.each(["legacy", "auto"])("looks, moves and stops (%s protocol)", async (mode) => {
    const { use, json } = await mcp(rig.keys.driver, { versionNegotiation: { mode } });
    expect(await json("list_robots")).toEqual([{ id: "rover" }]);
    const [picture] = (await use("look", { robot: "rover" })).content;
    await expectRed(Buffer.from(picture.data, "base64"));

    const move = json("move", { vx: 0.3, seconds: 5 });
    await eventually(() => expect(rig.outputs.at(-1).vx).toBe(0.3));
    expect((await use("stop")).isError).toBeFalsy();
    expect(rig.outputs.at(-1).vx).toBe(0);
    expect((await move).ended).toBe("stop");
  });

  test.each(["legacy", "auto"])("ends a move by cancelling it (%s protocol)", async (mode) => {
    const { use } = await mcp(rig.keys.driver, { versionNegotiation: { mode } });
    const life = new AbortController();
    const move = use("move", { vx: 0.3, seconds: 5 }, { signal: life.signal }).catch(() => {});
    await eventually(() => expect(rig.outputs.at(-1).vx).toBe(0.3));
    life.abort();
    await move;
    await eventually(() => expect(rig.outputs.at(-1).vx).toBe(0));
    expect(rig.outputs.at(-1).cause).not.toBe("move_done");
  });

  test("learns what the robot offers, reads it decoded and publishes", async () => {
    const { json, text } = await mcp(rig.keys.driver);
    expect(await json("describe_robot")).toMatchObject({
      cameras: ["front"],
      publishable: [{ name: "goal" }],
    });
    expect((await json("read_channel", { channel: "odom" })).value).toMatchObject({ y: 2 });
    expect((await json("read_channel", { channel: "cells" })).value).toMatchObject({
      cells: { shortened_from: 40_000, start: Array(1000).fill(100) },
      depth: { $number: "NaN" },
    });
    expect(await text("publish", { channel: "goal", value: { x: 3 } })).toContain('{"number":1}');
    expect(goals).toEqual([{ x: 3 }]);
  });

  test("holds the one lease between its calls, and gives it up", async () => {
    const { text, use } = await mcp(rig.keys.driver);
    const turnHead = () => use("call", { method: "robot.head", params: { yaw: 0.5 } });
    expect((await turnHead()).content[0].text).toContain("take control first");
    expect(await text("take_control")).toBe("You have control.");
    expect((await turnHead()).isError).toBeFalsy();
    expect(rig.heads).toEqual([{ yaw: 0.5, pitch: 0 }]);
    expect((await use("move", { vx: 0.1, seconds: 0.05 })).isError).toBeFalsy();
    await expect(takeLease(rig, rig.keys.other)).rejects.toThrow("driver");
    await use("release_control");
    await leaseIsFree();
  });

  test("hands the lease to a driver who asks", async () => {
    await (await mcp(rig.keys.driver)).use("take_control");
    await takeLease(rig, rig.keys.other, { contest: Contest.ASK });
    expect(rig.robot.drive.state.get().driver.name).toBe("other");
  });

  test("is told who drives, and does not move the robot then", async () => {
    await leaseIsFree();
    await takeLease(rig, rig.keys.other);
    const { use } = await mcp(rig.keys.driver);
    for (const result of [await use("take_control"), await use("move", { vx: 0.1, seconds: 1 })]) {
      expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("other") }] });
    }
  });

  test("gets only what its key permits", async () => {
    await expect(mcp("")).rejects.toThrow();
    const { text } = await mcp(rig.keys.viewer);
    expect(await text("move", { vx: 0.1, seconds: 1 })).toContain("needs the role driver");
    expect(await text("take_control")).toContain("needs the role driver");
    expect(await text("publish", { channel: "goal", value: 1 })).toContain("needs the role driver");
    expect(await text("read_channel", { channel: "secret" })).toContain("secrets");
    expect(await text("call", { method: "update.apply" })).toContain("use BLE");
  });

  test("can latch the emergency stop, and has no way to reset it", async () => {
    const { client, use, text } = await mcp(rig.keys.admin);
    defer(() => rig.robot.drive.resetEmergencyStop("the test"));
    await use("stop", { emergency: true });
    expect((await client.listTools()).tools.map(({ name }) => name).join()).not.toMatch(/reset/i);
    expect(await text("call", { method: "teleop.resetEmergencyStop" })).toContain("there is no method");
    expect(await text("move", { vx: 0.1, seconds: 1 })).toMatch(/emergency stop/i);
    expect(rig.robot.drive.state.get().latch.by).toBe("admin");
  });
});

test("get_frame at /rpc gives a picture", async () => {
  const { result } = await (await rpcCaller(rig, rig.keys.viewer)).call("get_frame", { max_width: 32 });
  expect(result).toMatchObject({ camera: "front", width: 32 });
  await expectRed(Buffer.from(result.jpeg, "base64"));
});

describe("the Python example", () => {
  const run = (env) =>
    output([PACKAGE_PYTHON, join(PACKAGE_ROOT, "examples", "python", "drive.py"), rig.url], {
      env: { ...process.env, no_proxy: "*", ...env },
    });

  test("looks, reads and drives", async () => {
    await eventually(() => rig.client(TeleopService, rig.keys.other).move({ duration: { nanos: 1e6 } }));
    const printed = await run({ REINS_PIN: rig.robot.pin });
    const [, ...colour] = /^front: 160 x 96, mean RGB (\S+) (\S+) (\S+)$/m.exec(printed);
    expect(colour.map((mean) => Math.round(mean / 255))).toEqual([1, 0, 0]);
    const [before, after] = [...printed.matchAll(/^(?:before|after): (.*)$/gm)].map(([, pose]) =>
      JSON.parse(pose),
    );
    expect(after.x).toBeGreaterThan(before.x);
  });

  test("says why a viewer cannot drive", async () => {
    await expect(run({ REINS_KEY: rig.keys.viewer })).rejects.toMatchObject({
      stderr: expect.stringMatching(/^reins.v1.TeleopService\/Drive is refused.*needs the role driver/),
    });
  });
});
