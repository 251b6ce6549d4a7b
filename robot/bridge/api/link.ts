import { Code, ConnectError, createClient } from "@connectrpc/connect";
import type { LinkPipeResponse_Open } from "../../../protocol/gen/reins/v1/pipe_pb.ts";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { onAbort, pause } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import { type Hub, notAdmitted } from "../link/hub.ts";
import { Conversation } from "./conversation.ts";
import type { Peer, Pipe } from "./pipe.ts";

/** On a slow uplink, lines wait in the daemons' sockets rather than here. */
const MAX_WAITING = 16;
const DRAIN_POLL_MS = 10;
/** Each costs a few connections to daemons. */
const MAX_PIPES_PER_SESSION = 256;

/** Serves the callers that come through one hub's router: by Connect, gRPC, /rpc or MCP. */
export function linkPipe(pipe: Pipe, hub: Hub, ownApi: Uint8Array): void {
  hub.link("pipe", createClient(RouterService, hub.transport).linkPipe, (line) => {
    const conversations = new Map<number, Conversation>();
    const pipesOf = new Map<string, number>();

    function open(number: number, { sessionId, websocket }: LinkPipeResponse_Open): void {
      const peer: Peer = {
        transport: websocket ? "websocket" : "connect",
        identity: () => hub.sessions.get().get(sessionId),
        async send(text) {
          while (line.waiting > MAX_WAITING && !life.signal.aborted) await pause(DRAIN_POLL_MS, life.signal);
          if (!life.signal.aborted) line.send({ pipe: number, message: { case: "line", value: text } });
        },
      };
      conversations.get(number)?.life.abort();
      const conversation = new Conversation(pipe, peer, line.signal);
      const { life } = conversation;
      const others = pipesOf.get(sessionId) ?? 0;
      pipesOf.set(sessionId, others + 1);
      conversations.set(number, conversation);
      onAbort(life.signal, () => {
        conversations.delete(number);
        const left = (pipesOf.get(sessionId) ?? 1) - 1;
        if (left > 0) pipesOf.set(sessionId, left);
        else pipesOf.delete(sessionId);
        const { code, rawMessage: reason } = ConnectError.from(life.signal.reason);
        line.send({ pipe: number, message: { case: "closed", value: { code, reason } } });
      });
      if (others >= MAX_PIPES_PER_SESSION) {
        life.abort(
          new ConnectError(
            `the session has ${others} API calls or sockets open already`,
            Code.ResourceExhausted,
          ),
        );
      }
      follow(hub.sessions, life.signal, (sessions) => {
        if (!sessions.has(sessionId)) life.abort(notAdmitted());
      });
    }

    line.send({ message: { case: "ownApi", value: ownApi } });
    return ({ pipe: number, message }) => {
      if (message.case === "open") open(number, message.value);
      if (message.case === "line") void conversations.get(number)?.receive(message.value);
      if (message.case === "close") conversations.get(number)?.life.abort();
    };
  });
}
