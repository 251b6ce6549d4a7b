/** JSON-RPC on the WebSocket /rpc. */
import { on, once } from "node:events";
import { WebSocket } from "ws";
import { exchange, orderOf } from "./echo.ts";
import { lastLineOf, MOVE_MS, ROBOT } from "./features.ts";
import { inThisProcess } from "./timing.ts";

export async function jsonRpc({ facts: { url, key, echo } }, stack) {
  async function dial(address) {
    const socket = new WebSocket(address, { maxPayload: 0 });
    stack.defer(() => socket.terminate());
    await once(socket, "open");
    return socket;
  }
  let lastId = 0;
  async function callOn(socket, method, params = {}) {
    const id = ++lastId;
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    for await (const [data] of on(socket, "message")) {
      const reply = JSON.parse(data);
      if (reply.id !== id) continue;
      if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
      return reply.result;
    }
  }
  const signIn = (socket) => callOn(socket, "system.authenticate", { key, robot: ROBOT });
  const [bare, socket] = [await dial(echo.http), await dial(`${url}/rpc`)];
  await signIn(socket);
  const call = (method, params?) => callOn(socket, method, params);
  let fresh;

  return inThisProcess({
    echo: async (order) => (await exchange(bare, orderOf(order))).length,
    "sign in": {
      before: async () => (fresh = await dial(`${url}/rpc`)),
      call: async () => (await signIn(fresh)).authenticated,
      after: () => fresh.close(),
    },
    stop: async () => "state" in (await call("teleop.stop")),
    "emergency stop": {
      call: async () => "latch" in (await call("teleop.emergencyStop")).state,
      after: () => call("teleop.resetEmergencyStop"),
    },
    "take control": {
      call: async () => "granted" in (await call("teleop.drive", { acquire: { blind: true } })),
      after: () => call("rpc.cancel", { id: lastId }),
    },
    move: async () =>
      (await call("teleop.move", { twist: { vx: 0.1 }, duration: `${MOVE_MS / 1000}s` })).cause.code,
    snapshot: async () => (await call("get_frame")).width,
    "API call": async () => (await call("update.log")).entries.length,
    explorer: async () => (await call("inspect.graph")).entries.length,
    log: async () => lastLineOf(await call("inspect.log")),
  });
}
