/** The MCP SDK's client, over Streamable HTTP. */
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { orderOf } from "./echo.ts";
import { isListed, lastLineOf, MOVE_MS, ROBOT } from "./features.ts";
import { inThisProcess } from "./timing.ts";

/** A long list comes with its length and its start. */
const lengthOf = (list) => list.shortened_from ?? list.length;

export async function mcp({ facts: { url, key, size, echo } }, stack) {
  const headers = { authorization: `Bearer ${key}` };
  async function open() {
    const client = new Client({ name: "bench", version: "1" });
    stack.defer(() => client.close());
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }),
    );
    return client;
  }
  const client = await open();
  async function text(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: { robot: ROBOT, ...input } });
    if (isError) throw new Error(`${name}: ${content[0].text}`);
    return content.at(-1).text;
  }
  const json = async (name, input?) => JSON.parse(await text(name, input));
  const value = "x".repeat(size.publishBytes);
  const reset = { method: "POST", body: "{}" };
  reset.headers = { ...headers, "content-type": "application/json", "reins-robot": ROBOT };

  return inThisProcess({
    echo: async (order) =>
      (await (await fetch(echo.http, { method: "POST", body: orderOf(order) })).bytes()).length,
    "sign in": async () => (await open()).getServerVersion().name === "reins",
    "list robots": async () => (await json("list_robots")).length,
    manifest: async () => (await json("describe_robot")).readable.filter(isListed).length,
    stop: async () => (await text("stop")) === "The robot has stopped.",
    "emergency stop": {
      call: async () => (await text("stop", { emergency: true })).includes("until a person resets it"),
      after: () => fetch(`${url}/reins.v1.TeleopService/ResetEmergencyStop`, reset),
    },
    "take control": {
      call: async () => (await text("take_control")) === "You have control.",
      after: () => text("release_control"),
    },
    move: async () => (await json("move", { vx: 0.1, seconds: MOVE_MS / 1000 })).ended,
    publish: async () => Number(/\d+$/.exec(await text("publish", { channel: "text", value }))),
    "first message": async () => lengthOf((await json("read_channel", { channel: "kept" })).value),
    snapshot: async () => (await json("look", { max_width: size.picture.width })).width,
    "API call": async () => lengthOf((await json("call", { method: "update.log" })).entries),
    explorer: async () => lengthOf((await json("call", { method: "inspect.graph" })).entries),
    log: async () => lastLineOf(await json("call", { method: "inspect.log" })),
  });
}
