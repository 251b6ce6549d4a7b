import type { JsonValue } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { onAbort, within } from "../../../lib/async/lifetime.ts";
import { Outbox } from "../../../lib/async/outbox.ts";
import { RobotService } from "../../../lib/gen/reins/robot/v1/robot_pb.ts";
import { RouterService } from "../../../lib/gen/reins/v1/router_pb.ts";
import { TeleopService } from "../../../lib/gen/reins/v1/teleop_pb.ts";
import type { Peers } from "../../../lib/hub/peers.ts";
import { MAX_REQUEST_BYTES, tooLong } from "../../../lib/jsonrpc/lines.ts";
import { errorOf, readReply, requestLine } from "../../../lib/jsonrpc/messages.ts";
import type { ApiMethod } from "../../../lib/jsonrpc/methods.ts";
import type { Pass } from "../access/door.ts";

const MAX_UNSENT = 1024;

export interface OpenPipe {
  send(line: string): void;
  /** What the robot says. It ends only with an error, and holds the robot back while it is not read. */
  lines: AsyncIterable<string>;
}

/** A JSON-RPC conversation with the pass's robot, for as long as the pass stands. */
export function openPipe(peers: Peers, { caller, signal }: Pass, websocket: boolean): OpenPipe {
  const requests = new Outbox<{ line: string; websocket: boolean }>(MAX_UNSENT);
  onAbort(signal, () => requests.end());
  async function* lines(): AsyncIterable<string> {
    try {
      for await (const { line } of peers.client(RouterService, caller).pipe(requests, { signal })) yield line;
      throw new ConnectError("the pipe to the robot has closed", Code.Unavailable);
    } catch (error) {
      throw signal.reason ?? requests.error ?? error;
    }
  }
  return { send: (line) => void requests.push({ line, websocket }), lines: lines() };
}

/** Makes one call on a pipe of its own. It yields the result or, for a stream, each message. */
export async function* exchange(
  peers: Peers,
  pass: Pass,
  method: ApiMethod,
  params: unknown,
): AsyncIterable<JsonValue> {
  const request = requestLine(1, method.name, params);
  if (Buffer.byteLength(request) > MAX_REQUEST_BYTES) throw tooLong(MAX_REQUEST_BYTES);
  const call = within(pass.signal);
  try {
    const pipe = openPipe(peers, { ...pass, signal: call.signal }, false);
    pipe.send(request);
    for await (const line of pipe.lines) {
      const reply = readReply(line);
      if (reply.error) throw errorOf(reply);
      if (!method.notification && reply.id === 1) return yield reply.result ?? {};
      if (method.notification && reply.method === method.notification) yield reply.params ?? {};
    }
  } finally {
    call.abort();
  }
}

/** Resolves with the result, or a stream's first message. `robot.stop` takes teleop's link, where it waits behind no call. */
export async function callOnce(
  peers: Peers,
  pass: Pass,
  method: ApiMethod,
  params: unknown,
): Promise<JsonValue> {
  if (method.desc === RobotService.method.stop) {
    await peers.client(TeleopService, pass.caller).stop({}, { signal: pass.signal });
  } else {
    for await (const result of exchange(peers, pass, method, params)) return result;
  }
  return {};
}
