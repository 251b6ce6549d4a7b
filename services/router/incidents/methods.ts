import { Code, ConnectError, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import type { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { MAX_NOTE_LENGTH, NOT_RECORDING } from "../../../protocol/incidents/limits.ts";
import { signedInCaller } from "../../shared/caller.ts";
import { RobotLinks, robotOffline } from "../../shared/robot-links.ts";
import type { ServiceContext } from "../../shared/service.ts";
import { IncidentsLink } from "./robot-link.ts";

type IncidentMethods = Pick<
  ServiceImpl<typeof RouterService>,
  "linkIncidents" | "listIncidents" | "markIncident" | "readIncident"
>;

/** The hub keeps nothing of an incident: each call is passed to the robot, on a link that only a recording robot has. */
export function incidentMethods(context: ServiceContext): IncidentMethods {
  const links = new RobotLinks<IncidentsLink>(context);

  /** Undefined for a robot with no black box. */
  async function findLink(call: HandlerContext): Promise<IncidentsLink | undefined> {
    const caller = signedInCaller(call);
    const link = links.find(caller.robot);
    if (link) return link;
    const signalling = context.peers.client(SignallingService, caller);
    const { manifest } = await signalling.getRobot({}, { signal: call.signal });
    if (manifest?.incidents) throw robotOffline(caller.robot);
    return undefined;
  }

  async function linkOf(call: HandlerContext): Promise<IncidentsLink> {
    const link = await findLink(call);
    if (!link) throw new ConnectError(NOT_RECORDING, Code.FailedPrecondition);
    return link;
  }

  function audit(call: HandlerContext, facts: { action: string; id: string; offset?: number }): void {
    const { session, robot, source } = signedInCaller(call);
    context.audit("incident", { ...facts, name: session.name, robot, source });
  }

  return {
    linkIncidents: (requests, call) =>
      links.serve(requests, call, (stream, robot) => new IncidentsLink(stream, robot)),
    async listIncidents(_request, call) {
      return (await (await findLink(call))?.list(signedInCaller(call).session)) ?? {};
    },
    async markIncident({ note }, call) {
      if (note.length > MAX_NOTE_LENGTH)
        throw new ConnectError(`a note has at most ${MAX_NOTE_LENGTH} characters`, Code.InvalidArgument);
      const marked = await (await linkOf(call)).mark(signedInCaller(call).session, note);
      audit(call, { action: "mark", id: marked.id });
      return marked;
    },
    async *readIncident(request, call) {
      let first = true;
      for await (const part of (await linkOf(call)).read(
        signedInCaller(call).session,
        request,
        call.signal,
      )) {
        if (first) audit(call, { action: "download", id: request.id, offset: Number(request.offset) });
        first = false;
        yield part;
      }
    },
  };
}
