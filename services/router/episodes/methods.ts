import { Code, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import { checkEpisodeRequest } from "../../../protocol/episodes/limits.ts";
import type { Episode, LinkEpisodesResponse } from "../../../protocol/gen/reins/v1/episode_pb.ts";
import type { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { typedError } from "../../../protocol/rpc/error-reason.ts";
import { signedInCaller } from "../../shared/caller.ts";
import { RobotLinks, robotOffline } from "../../shared/robot-links.ts";
import type { ServiceContext } from "../../shared/service.ts";
import { EpisodesLink } from "./robot-link.ts";

type EpisodeMethods = Pick<
  ServiceImpl<typeof RouterService>,
  "linkEpisodes" | "startEpisode" | "keepEpisode" | "discardEpisode" | "watchEpisodes"
>;
type Request = Exclude<LinkEpisodesResponse["message"], { case: undefined }>;

/** The hub keeps nothing of an episode: the robot answers each call. */
export function episodeMethods(context: ServiceContext): EpisodeMethods {
  const links = new RobotLinks<EpisodesLink>(context);

  async function linkOf(call: HandlerContext): Promise<EpisodesLink> {
    const caller = signedInCaller(call);
    const link = links.find(caller.robot);
    if (link) return link;
    const signalling = context.peers.client(SignallingService, caller);
    const { manifest } = await signalling.getRobot({}, { signal: call.signal });
    if (manifest?.episodes) throw robotOffline(caller.robot);
    throw typedError("this robot records no episodes", Code.FailedPrecondition, { reason: "cannot_record" });
  }

  async function ask(request: Request, call: HandlerContext): Promise<{ episode: Episode }> {
    checkEpisodeRequest(request.value);
    const { session, robot, source } = signedInCaller(call);
    const episode = await (await linkOf(call)).ask(session, request);
    context.audit("episode", { action: request.case, id: episode.id, name: session.name, robot, source });
    return { episode };
  }

  return {
    linkEpisodes: (requests, call) =>
      links.serve(requests, call, (stream, robot) => new EpisodesLink(stream, robot)),
    startEpisode: (value, call) => ask({ case: "start", value }, call),
    keepEpisode: (value, call) => ask({ case: "keep", value }, call),
    discardEpisode: (value, call) => ask({ case: "discard", value }, call),
    async *watchEpisodes(_request, call) {
      yield* (await linkOf(call)).watch(call.signal);
    },
  };
}
