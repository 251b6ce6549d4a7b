import type { ServiceImpl } from "@connectrpc/connect";
import { within } from "../../../lib/async/lifetime.ts";
import type { RouterService } from "../../../lib/gen/reins/v1/router_pb.ts";
import { signedInCaller } from "../../../lib/hub/caller.ts";
import { RobotLinks, robotOffline } from "../../../lib/hub/robot-links.ts";
import type { ServiceContext } from "../../../lib/hub/service.ts";
import { answer } from "../../../lib/rpc/line.ts";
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
  return {
    link: (requests, call) => links.serve(requests, call, (line) => new RobotLink(line)),
    publish: (request, call) => publish(request, signedInCaller(call)),
    watch(requests, call) {
      const { session, robot } = signedInCaller(call);
      return answer(requests, call.signal, (line) => {
        const link = linkOf(robot);
        link.onDrop(line.signal, () => line.close(robotOffline(robot)));
        return serveWatch(link, session, line);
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
