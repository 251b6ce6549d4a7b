import type { DescMethod } from "@bufbuild/protobuf";
import { InspectService } from "../../protocol/gen/reins/robot/v1/inspect_pb.ts";
import type { Channel } from "../../protocol/gen/reins/v1/channel_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { gate, type Holder, hasScope, permitOf } from "../../protocol/permit/gate.ts";

/** What a session's role and scopes allow, so that a page offers nothing that can only be refused. */
export interface Permissions {
  drive: boolean;
  reset: boolean;
  /** Read the log and the graph. */
  inspect: boolean;
  /** Call services and set parameters. */
  configure: boolean;
  /** List and download incidents. */
  incidents: boolean;
  publish(channel: Channel | undefined): boolean;
}

export function permissionsOf(session: Holder): Permissions {
  const mayCall = (method: DescMethod): boolean => {
    try {
      gate(permitOf(method), "connect", session);
      return true;
    } catch {
      return false;
    }
  };
  const limited = session.maxSpeed !== undefined;
  return {
    drive: mayCall(TeleopService.method.drive),
    reset: mayCall(TeleopService.method.resetEmergencyStop),
    inspect: mayCall(InspectService.method.getGraph),
    configure: mayCall(InspectService.method.setParameter) && !limited,
    incidents: mayCall(RouterService.method.listIncidents),
    publish: (channel) =>
      mayCall(RouterService.method.publish) &&
      hasScope(session, channel?.requiredScope ?? "") &&
      !(limited && channel?.moves),
  };
}
