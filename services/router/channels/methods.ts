import type { ServiceImpl } from "@connectrpc/connect";
import type { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { serveBidiStream } from "../../../protocol/rpc/call-stream.ts";
import { onAbort, within } from "../../../util/async/lifetime.ts";
import { signedInCaller } from "../../shared/caller.ts";
import { RobotLinks, robotOffline } from "../../shared/robot-links.ts";
import type { ServiceContext } from "../../shared/service.ts";
import { Sessions } from "../access/sessions.ts";
import { publisher } from "./publish.ts";
import { RobotLink } from "./robot-link.ts";
import { serveSubscribe } from "./subscribe.ts";
import { serveWatch } from "./watch.ts";

type ChannelMethods = Pick<ServiceImpl<typeof RouterService>, "watch" | "subscribe" | "publish" | "link">;

/** When a robot's link drops, so do its viewers' calls. They dial again, and are admitted again. */
export function channelMethods(context: ServiceContext): ChannelMethods {
  const links = new RobotLinks<RobotLink>(context);
  const linkOf = (robot: string): RobotLink => {
    const link = links.get(robot);
    if (!link.ready) throw robotOffline(robot);
    return link;
  };
  const publish = publisher(context, linkOf);
  const sessions = new Sessions(context);
  const open = new Set<RobotLink>();
  sessions.onChange(() => {
    for (const link of open) link.checkGoalOwners();
  });
  return {
    link: (requests, call) =>
      links.serve(requests, call, (stream, robot) => {
        const link = new RobotLink(stream, (session) =>
          Boolean(sessions.endOf(session) ?? context.bans.refusal(session, robot)),
        );
        open.add(link);
        onAbort(stream.signal, () => open.delete(link));
        return link;
      }),
    publish: (request, call) => publish(request, signedInCaller(call)),
    watch(requests, call) {
      const { session, robot } = signedInCaller(call);
      return serveBidiStream(requests, call.signal, (stream) => {
        const link = linkOf(robot);
        link.onDrop(stream.signal, () => stream.close(robotOffline(robot)));
        return serveWatch(link, session, stream);
      });
    },
    async *subscribe({ channel }, call) {
      const { session, robot } = signedInCaller(call);
      const link = linkOf(robot);
      const life = within(call.signal);
      link.onDrop(life.signal, () => life.abort(robotOffline(robot)));
      yield* serveSubscribe(link, session, channel, life);
    },
  };
}
