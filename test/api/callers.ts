/** A caller for each of the five transports, all with one face: `call`, `subscribe` and `close`. */
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fromJson, toJson } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { WebSocket } from "ws";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { HUB_METHODS, STANDARD_API } from "../../protocol/jsonrpc/methods.ts";
import { hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { startDaemons } from "../../robot/sim/daemons/daemons.ts";
import { defer, testSignal } from "../support/cleanup.ts";
import { openDrive, PATIENT } from "../support/driver.ts";
import { eventually, gather } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";

const AT_REST = { x: 1, y: 2, yaw: 0, vx: 0, vy: 0, wz: 0, battery: 0.5 };

/**
 * A rig whose robot has a drive and the simulator's daemons. `outputs` is what its motors got. Clear
 * `remoteSessionsCount` to have the updater work while they are active.
 */
export async function startApiRig(robotOptions = {}, hubOptions = {}) {
  const outputs = [];
  const heads = [];
  const daemons = await startDaemons({
    state: () => AT_REST,
    onHead: (head) => heads.push(head),
    remoteSessionActive: () => rig.remoteSessionsCount && rig.robot.audience.get().length > 0,
  });
  defer(daemons.close);
  const write = (twist, cause) => void outputs.push({ ...twist, cause });
  const drive = { ...PATIENT, maxVideoAgeMs: 10_000, write, ...robotOptions.drive };
  const api = { ...robotOptions.api, sockets: { ...daemons.sockets, ...robotOptions.api?.sockets } };
  const rig = await startRig({ ...robotOptions, drive, api }, hubOptions);
  return Object.assign(rig, {
    outputs,
    heads,
    remoteSessionsCount: true,
    folder: join(rig.robotState, "robots", "rover"),
  });
}

/** JSON-RPC over anything that carries lines. `call` resolves with the whole reply. */
export function lineCaller(write, close) {
  const waiting = new Map();
  const caller = {
    write,
    close,
    lines: [],
    lastId: 0,
    hear(line) {
      caller.lines.push(line);
      const reply = JSON.parse(line);
      waiting.get(reply.id)?.(reply);
    },
    call(method, params = {}) {
      const id = ++caller.lastId;
      write(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
      return new Promise((resolve) => waiting.set(id, resolve));
    },
    replies: () => caller.lines.map((line) => JSON.parse(line)),
    notified: (name) => caller.replies().flatMap(({ method, params }) => (method === name ? [params] : [])),
    /** Returns what gives the stream's messages so far. */
    subscribe(method, notification) {
      void caller.call(method);
      return () => caller.notified(notification);
    },
  };
  defer(close);
  return caller;
}

export async function unixCaller(path) {
  const socket = connect(path);
  await once(socket, "connect");
  const caller = lineCaller(
    (line) => socket.write(`${line}\n`),
    () => void socket.destroy(),
  );
  createInterface({ input: socket })
    .on("line", caller.hear)
    .on("error", () => {});
  return Object.assign(caller, { socket, closed: new Promise((resolve) => socket.on("close", resolve)) });
}

export const localCaller = (rig) => unixCaller(join(rig.folder, "api.sock"));

export async function bleCaller(rig, pin = rig.robot.pin) {
  const caller = await unixCaller(join(rig.folder, "ble.sock"));
  if (pin) await caller.call("system.authenticate", { pin });
  return caller;
}

export async function rpcCaller(rig, credential) {
  const headers = credential ? { authorization: `Bearer ${credential}` } : {};
  const socket = new WebSocket(`${rig.url.replace("http", "ws")}/rpc`, { headers });
  await once(socket, "open");
  const caller = lineCaller(
    (line) => socket.send(line),
    () => socket.terminate(),
  );
  socket.on("message", (data) => caller.hear(String(data)));
  return Object.assign(caller, { socket });
}

/** Connect, in the shape of JSON-RPC. A stream's `call` gives its first message. */
export function connectCaller(rig, token, transport = hubTransport({ url: rig.url, token })) {
  const descOf = (name) => (STANDARD_API.get(name) ?? HUB_METHODS.get(name)).desc;
  async function* run(desc, params, signal) {
    const input = fromJson(desc.input, params);
    const json = (message) => toJson(desc.output, message, { useProtoFieldName: true });
    if (desc.methodKind === "unary") {
      return yield json((await transport.unary(desc, signal, undefined, undefined, input)).message);
    }
    const inputs = (async function* () {
      if (desc.methodKind === "server_streaming") yield input;
    })();
    const { message } = await transport.stream(desc, signal, undefined, undefined, inputs);
    for await (const output of message) yield json(output);
  }
  return {
    async call(name, params = {}) {
      const life = new AbortController();
      try {
        return { result: (await run(descOf(name), params, life.signal).next()).value };
      } catch (failure) {
        const { code, rawMessage: message } = ConnectError.from(failure);
        const refused = code === Code.PermissionDenied || code === Code.Unauthenticated;
        return { error: { code: refused ? 14 : Code[code], message } };
      } finally {
        life.abort();
      }
    },
    subscribe(name) {
      const { messages } = gather(run(descOf(name), {}, testSignal()));
      return () => messages;
    },
    close() {},
  };
}

export async function takeLease(rig, token, acquire = {}) {
  const driver = openDrive(rig.client(TeleopService, token), acquire);
  await eventually(() => (driver.heard.granted ?? driver.heard.ended).$typeName);
  if (!driver.heard.granted) throw new Error(driver.heard.ended.message);
  return driver;
}
