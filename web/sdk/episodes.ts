import { createClient } from "@connectrpc/connect";
import type { Episode, EpisodesState } from "../../protocol/gen/reins/v1/episode_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { redial } from "../../protocol/rpc/redial.ts";
import { within } from "../../util/async/lifetime.ts";
import { type ReadonlyValue, Value } from "../../util/async/value.ts";
import { REDIAL_MS, type RobotContext } from "./context.ts";

/** Demonstrations that the robot records. Each call resolves when the robot has done it. */
export interface Episodes {
  start(task: string): Promise<Episode>;
  /** With no id, these mean the one that is recording. */
  keep(id?: string): Promise<Episode>;
  discard(id?: string): Promise<Episode>;
  /** The robot's own word, until the signal aborts. It is undefined while the robot is away. */
  watch(signal: AbortSignal): ReadonlyValue<EpisodesState | undefined>;
}

export function episodesOf(context: RobotContext): Episodes {
  const router = createClient(RouterService, context.transport);
  const episodeOf = ({ episode }: { episode?: Episode }): Episode => episode as Episode;
  return {
    start: (task) => router.startEpisode({ task }).then(episodeOf),
    keep: (id) => router.keepEpisode({ id }).then(episodeOf),
    discard: (id) => router.discardEpisode({ id }).then(episodeOf),
    watch(given) {
      const { signal } = within(given, context.signal);
      const state = new Value<EpisodesState | undefined>(undefined);
      const forget = (): void => state.set(undefined);
      redial({ signal, delayMs: REDIAL_MS, onDrop: forget }, async () => {
        for await (const response of router.watchEpisodes({}, { signal })) state.set(response.state);
      }).then(forget, forget);
      return state;
    },
  };
}
