import { type Code, ConnectError } from "@connectrpc/connect";
import { ErrorReasonSchema } from "../gen/reins/v1/error_pb.ts";

/** The typed reason of an error. Code tells errors apart by this, never by their text. */
export interface TypedReason {
  reason:
    | "robot_offline"
    | "robot_not_named"
    | "hub_unreachable"
    | "needs_sign_in"
    | "needs_role"
    | "needs_scope"
    | "needs_control"
    | "latched"
    | "speed_limited"
    | "banned"
    | "help_claimed"
    | "help_closed"
    | "episode_running"
    | "no_episode"
    | "cannot_record"
    | "refused";
  /** The robot, role or scope. For "refused", the explanation. For "help_claimed", the operator. */
  subject?: string;
}

export function typedError(message: string, code: Code, typed: TypedReason | undefined): ConnectError {
  return new ConnectError(
    message,
    code,
    undefined,
    typed && [{ desc: ErrorReasonSchema, value: { ...typed } }],
  );
}

export function typedReasonOf(error: unknown): TypedReason | undefined {
  const [detail] = ConnectError.from(error).findDetails(ErrorReasonSchema);
  return detail && { reason: detail.reason as TypedReason["reason"], subject: detail.subject };
}
