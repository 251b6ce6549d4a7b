import { join, resolve } from "node:path";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { checkEpisodeRequest } from "../../../protocol/episodes/limits.ts";
import {
  type Episode,
  EpisodesOfferSchema,
  type LinkEpisodesRequestSchema,
  type LinkEpisodesResponse,
} from "../../../protocol/gen/reins/v1/episode_pb.ts";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import type { CallStream } from "../../../protocol/rpc/call-stream.ts";
import { typedReasonOf } from "../../../protocol/rpc/error-reason.ts";
import { follow } from "../../../util/async/value.ts";
import { EpisodeRecorder } from "../../record/episodes/recorder.ts";
import { EPISODE_DEFAULTS, type EpisodeOptions } from "../../record/episodes/settings.ts";
import { EpisodeSources, type RecordedParts } from "../../record/episodes/sources.ts";
import type { BridgeContext } from "../context.ts";
import { type Hub, notAdmitted } from "../link/hub.ts";

type LinkStream = CallStream<MessageInitShape<typeof LinkEpisodesRequestSchema>>;

const { startEpisode, keepEpisode, discardEpisode } = RouterService.method;
const METHODS = { start: startEpisode, keep: keepEpisode, discard: discardEpisode };

/** Offers episodes to every hub. Nothing is encoded or written until one starts. */
export function startEpisodes(
  context: BridgeContext,
  parts: RecordedParts,
  options: EpisodeOptions,
): EpisodeRecorder {
  const { maxS = EPISODE_DEFAULTS.maxS, maxMb = EPISODE_DEFAULTS.maxMb } = options;
  const folder = resolve(options.folder ?? join(context.folder, "episodes"));
  const sources = new EpisodeSources(context, parts, options);
  const recorder = new EpisodeRecorder(sources, { folder, maxS, maxMb, now: context.now, log: context.log });
  context.offer({ episodes: create(EpisodesOfferSchema, { maxS }) });
  for (const hub of context.hubs) linkEpisodes(context, hub, recorder);
  return recorder;
}

/** Answers one hub's callers. The robot checks each one's session and permit again. */
function linkEpisodes({ audit }: BridgeContext, hub: Hub, recorder: EpisodeRecorder): void {
  async function answer({ sessionId, message }: LinkEpisodesResponse): Promise<Episode> {
    if (!message.case) throw notAdmitted();
    const session = hub.authorize(sessionId, METHODS[message.case]);
    checkEpisodeRequest(message.value);
    const episode = await (message.case === "start"
      ? recorder.start(message.value.task.trim(), session.name)
      : recorder.decide(message.case, message.value.id));
    audit("episode", { action: message.case, id: episode.id, name: session.name });
    return episode;
  }

  hub.link("episodes", createClient(RouterService, hub.transport).linkEpisodes, (stream: LinkStream) => {
    follow(recorder.state, stream.signal, (value) => stream.send({ message: { case: "state", value } }));
    return (request) => {
      const { call } = request;
      if (!request.message.case) return;
      answer(request).then(
        (value) => stream.send({ call, message: { case: "episode", value } }),
        (error: unknown) => {
          const { code, rawMessage: message } = ConnectError.from(error, Code.Internal);
          const value = { code, message, reason: typedReasonOf(error)?.reason };
          stream.send({ call, message: { case: "refusal", value } });
        },
      );
    };
  });
}
