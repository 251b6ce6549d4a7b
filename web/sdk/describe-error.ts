import { Code, ConnectError } from "@connectrpc/connect";
import { type TypedReason, typedReasonOf } from "../../protocol/rpc/error-reason.ts";

const HUB_UNREACHABLE = "the hub cannot be reached";

const BY_REASON: Record<TypedReason["reason"], (subject: string | undefined, message: string) => string> = {
  robot_offline: (robot) => `robot "${robot}" is offline`,
  robot_not_named: () => "several robots here take a PIN: name yours",
  hub_unreachable: () => HUB_UNREACHABLE,
  needs_sign_in: () => "your session has ended: sign in again",
  needs_role: (role) => `your session may not do this: it needs the role ${role}`,
  needs_scope: (scope) => `your session may not do this: it needs the scope "${scope}"`,
  needs_control: () => "this moves the robot, so take control first",
  latched: () => "the emergency stop is latched",
  speed_limited: () => "this moves the robot in a way that your speed limit cannot bound",
  banned: (_robot, message) => message,
  help_claimed: (operator) => `${operator} has claimed this request`,
  help_closed: (_subject, message) => message,
  episode_running: (_subject, message) => message,
  no_episode: (_subject, message) => message,
  cannot_record: (_subject, message) => message,
  refused: (explanation) => explanation ?? "the request was refused",
};

/**
 * Any error in words for a person: a clause with no method's name and none of the browser's own text.
 * Errors that Reins words itself keep their message.
 */
export function describeError(error: unknown): string {
  // A part of the page that could not be fetched is a TypeError too.
  if (error instanceof TypeError) return "a part of this page failed to load or run: reload it";
  const failure = ConnectError.from(error);
  const typed = typedReasonOf(failure);
  if (typed && Object.hasOwn(BY_REASON, typed.reason))
    return BY_REASON[typed.reason](typed.subject, failure.rawMessage);
  // Connect wraps what `fetch` throws, and what the JSON parser makes of a proxy's error page.
  if (error instanceof ConnectError && error.code === Code.Unknown && error.cause) return HUB_UNREACHABLE;
  return failure.rawMessage;
}
