import { Code, ConnectError } from "@connectrpc/connect";
import { every, onAbort, unlessAborted } from "../../../lib/async/lifetime.ts";
import { follow } from "../../../lib/async/value.ts";
import { CONTROL_TOPIC, controlWriter } from "../../../lib/jsonrpc/control.ts";
import { LineSplitter, MAX_REPLY_BYTES } from "../../../lib/jsonrpc/lines.ts";
import { CANCEL, isObject } from "../../../lib/jsonrpc/messages.ts";
import { BRIDGE_IDENTITY } from "../../../lib/sfu/identity.ts";
import type { RobotContext } from "../context.ts";
import { lost, Wire } from "./wire.ts";

/** A wire that has carried nothing for this long is probed, and given up at the next tick but one. */
const TICK_MS = 3000;

/** Through the robot's room, for as long as the room stays up. Other viewers can send on this topic too. */
export function controlWire({ packets, signal }: RobotContext): Wire {
  const write = controlWriter(packets, BRIDGE_IDENTITY);
  const lose = (): void => wire.life.abort(lost("the WebRTC connection was lost"));
  const wire = new Wire((line) => void write(line).then((sent) => sent || lose()), signal);
  const lines = new LineSplitter(MAX_REPLY_BYTES);
  const heard = watch(wire);
  const stopListening = packets.on(CONTROL_TOPIC, (packet, from) => {
    if (from !== BRIDGE_IDENTITY) return;
    heard();
    try {
      for (const line of lines.push(packet)) wire.receive(line);
    } catch (error) {
      wire.life.abort(error);
    }
  });
  onAbort(wire.life.signal, stopListening);
  follow(packets.up, wire.life.signal, (up) => up || lose());
  return wire;
}

/** Through the hub's /rpc, until the signal aborts. */
export async function socketWire({ url, id, token }: RobotContext, signal: AbortSignal): Promise<Wire> {
  const socket = new WebSocket(`${url.replace(/^http/, "ws")}/rpc`);
  const wire = new Wire((line) => socket.send(line), signal);
  const heard = watch(wire);
  socket.onmessage = ({ data }) => {
    heard();
    wire.receive(data);
  };
  socket.onclose = () => wire.life.abort(lost("the connection to the hub was lost"));
  onAbort(wire.life.signal, () => socket.close());
  await unlessAborted(new Promise((resolve) => (socket.onopen = resolve)), wire.life.signal);
  const result = await wire.call("system.authenticate", { token, robot: id }, signal);
  if (isObject(result) && result.authenticated) return wire;
  throw new ConnectError("the session has ended: sign in again", Code.Unauthenticated);
}

/** Ends a wire that falls silent with calls open. Returns what to call on every sign of life. */
function watch(wire: Wire): () => void {
  let quietTicks = 0;
  every(TICK_MS, wire.life.signal, () => {
    quietTicks = wire.busy ? quietTicks + 1 : 0;
    // Cancelling a stream that does not exist does nothing but get an answer.
    if (quietTicks === 1) wire.call(CANCEL, { id: 0 }, wire.life.signal).catch(() => {});
    if (quietTicks === 3) wire.life.abort(lost("the robot does not answer"));
  });
  return () => {
    quietTicks = 0;
  };
}
