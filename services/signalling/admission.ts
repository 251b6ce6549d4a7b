import { Code, ConnectError } from "@connectrpc/connect";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import type { CallStream } from "../../protocol/rpc/call-stream.ts";
import { follow } from "../../util/async/value.ts";
import type { ServiceContext } from "../shared/service.ts";
import { pendingStopDelivered } from "./pending-stop.ts";
import type { Presence } from "./presence.ts";

/** Answers once the robot has accepted the session. It closes the call when the robot or a ban ends that. */
export async function admit(
  context: ServiceContext,
  robot: Presence,
  session: Session,
  stream: CallStream<{ viewerOnly?: boolean }>,
): Promise<void> {
  const { bans } = context;
  if (!bans.entries.get() && !(await bans.refresh()))
    throw new ConnectError("the hub cannot read who is kept off its robots", Code.Unavailable);
  follow(bans.entries, stream.signal, () => {
    const refusal = bans.refusal(session, robot.id);
    if (refusal) stream.close(refusal);
  });
  if (stream.signal.aborted) return;

  follow(robot.requestAdmission(session, stream.signal), stream.signal, (verdict) => {
    if (!verdict) return;
    if (verdict.accepted) {
      return void pendingStopDelivered(context, robot, stream.signal).then(
        () => stream.send({ viewerOnly: robot.takesAsViewer(session) }),
        stream.close,
      );
    }
    const code = verdict.expired ? Code.Unauthenticated : Code.PermissionDenied;
    stream.close(new ConnectError(`robot "${robot.id}" refuses the session: ${verdict.reason}`, code));
  });
}
