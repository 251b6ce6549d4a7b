import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import type {
  LinkIncidentsRequestSchema,
  LinkIncidentsResponse,
} from "../../../protocol/gen/reins/v1/incident_pb.ts";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { MAX_NOTE_LENGTH } from "../../../protocol/incidents/limits.ts";
import type { CallStream } from "../../../protocol/rpc/call-stream.ts";
import { within } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import type { BridgeContext } from "../context.ts";
import { type Hub, notAdmitted } from "../link/hub.ts";
import { Downloads } from "./downloads.ts";
import type { Traffic } from "./pace.ts";
import type { IncidentStore } from "./types.ts";

type LinkStream = CallStream<MessageInitShape<typeof LinkIncidentsRequestSchema>>;

const { listIncidents, markIncident, readIncident } = RouterService.method;
const METHODS = { list: listIncidents, mark: markIncident, read: readIncident };

/** Answers one hub's callers. The robot checks each one's session and permit again. */
export function linkIncidents(
  context: BridgeContext,
  hub: Hub,
  store: IncidentStore,
  traffic: () => Traffic,
): void {
  hub.link("incidents", createClient(RouterService, hub.transport).linkIncidents, (stream: LinkStream) => {
    const downloads = new Downloads(context, traffic);

    async function answer({ call, sessionId, message }: LinkIncidentsResponse): Promise<void> {
      const session = hub.authorize(sessionId, METHODS[message.case as keyof typeof METHODS]);
      if (message.case === "list") {
        const value = { ...store.list(), encrypted: context.mediaKey !== undefined };
        stream.send({ call, message: { case: "list", value } as never });
      } else if (message.case === "mark") {
        const { note } = message.value;
        if (note.length > MAX_NOTE_LENGTH)
          throw new ConnectError(`a note has at most ${MAX_NOTE_LENGTH} characters`, Code.InvalidArgument);
        const value = await store.mark({ cause: "button", by: session.name, note });
        stream.send({ call, message: { case: "marked", value } });
      } else if (message.case === "read") {
        const { id, offset } = message.value;
        const path = store.pathOf(id);
        context.audit("incident", { action: "download", id, name: session.name, offset: Number(offset) });
        const life = within(stream.signal);
        follow(hub.sessions, life.signal, (sessions) => sessions.has(sessionId) || life.abort(notAdmitted()));
        await downloads
          .run(call, path, message.value, life, (value) =>
            stream.send({ call, message: { case: "part", value } }),
          )
          .finally(() => life.abort());
        stream.send({ call, message: { case: "end", value: {} } });
      }
    }

    return (request) => {
      const { call, message } = request;
      if (message.case === "received") downloads.received();
      else if (message.case === "credit") downloads.credit(call, message.value);
      else if (message.case === "cancel") downloads.cancel(call);
      else if (message.case)
        answer(request).catch((error) => {
          const { code, rawMessage: reason } = ConnectError.from(error, Code.Internal);
          stream.send({ call, message: { case: "end", value: { code, reason } } });
        });
    };
  });
}
