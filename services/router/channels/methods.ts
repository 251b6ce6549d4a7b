// SKELETON: to be replaced by its owner.
import type { ServiceImpl } from "@connectrpc/connect";
import type { RouterService } from "../../../lib/gen/reins/v1/router_pb.ts";
import type { ServiceContext } from "../../../lib/hub/service.ts";

type ChannelMethods = Pick<ServiceImpl<typeof RouterService>, "watch" | "subscribe" | "publish" | "link">;

export function channelMethods(_context: ServiceContext): ChannelMethods {
  return {} as ChannelMethods;
}
