// SKELETON: to be replaced by its owner.
import type { DescService } from "@bufbuild/protobuf";
import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import type { RouterService } from "../../../lib/gen/reins/v1/router_pb.ts";
import { RobotLinks } from "../../../lib/hub/robot-links.ts";
import type { ServiceContext } from "../../../lib/hub/service.ts";
import type { Edge } from "../edge/edge.ts";
import type { FindHandler } from "../edge/socket-calls.ts";

/** The standard robot API. */
export const API_SERVICES: DescService[] = [];

export function apiMethods(context: ServiceContext): Pick<ServiceImpl<typeof RouterService>, "linkPipe"> {
  const links = new RobotLinks(context);
  return { linkPipe: (requests, call) => links.serve(requests, call, () => ({ receive() {} })) };
}

export interface RobotApi {
  /** What reflection shows this caller beside the hub's own services. */
  visibleServices(call: HandlerContext): Promise<DescService[]>;
  /** For a call over a WebSocket whose path is none of the hub's own methods. */
  findHandler: FindHandler;
}

/** Adds the robot API's Connect routes, /rpc and /mcp to the public port. */
export function serveRobotApi(_edge: Edge): RobotApi {
  return { visibleServices: async () => [], findHandler: async () => undefined };
}
