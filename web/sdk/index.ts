/** The web SDK: `import { connect } from "reins/web"`. */
export { Code, ConnectError } from "@connectrpc/connect";
export { defaultPanels } from "../../protocol/default-panels.ts";
export { MAX_TASK_LENGTH } from "../../protocol/episodes/limits.ts";
export type { AuditEntry, Ban, Invite, Key } from "../../protocol/gen/reins/v1/admin_pb.ts";
export {
  type Episode,
  Episode_State as EpisodeState,
  type EpisodesState,
} from "../../protocol/gen/reins/v1/episode_pb.ts";
export type { FleetRobot } from "../../protocol/gen/reins/v1/fleet_pb.ts";
export type { Manifest } from "../../protocol/gen/reins/v1/manifest_pb.ts";
export { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
export type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
export type {
  Company_Member as Member,
  Robot as RobotSummary,
} from "../../protocol/gen/reins/v1/signalling_pb.ts";
export { type Fix, Motion, ThumbnailAccess } from "../../protocol/gen/reins/v1/status_pb.ts";
export type { KnownRobot } from "../../protocol/gen/reins/v1/teleop_pb.ts";
export { typedReasonOf } from "../../protocol/rpc/error-reason.ts";
export { reasonOf } from "../../protocol/rpc/reason.ts";
export type { ReadonlyValue } from "../../util/async/value.ts";
export type { Admin, NewKey } from "./admin.ts";
export * from "./api/public.ts";
export * from "./audio/public.ts";
export { isBrowserSupported } from "./browsers.ts";
export * from "./channels/public.ts";
export { describeError } from "./describe-error.ts";
export * from "./drive/public.ts";
export * from "./encryption/public.ts";
export type { Episodes } from "./episodes.ts";
export { type Fleet, type FleetReport, type FleetResult, isUnanswered } from "./fleet.ts";
export type { FleetList } from "./fleet-list.ts";
export { type Help, type HelpQueue, type HelpRequest, MAX_HELP_TEXT } from "./help.ts";
export { connect, type Hub, SignInError, type SignInOptions, signIn } from "./hub.ts";
export * from "./incidents/public.ts";
export * from "./inspect/public.ts";
export { type Permissions, permissionsOf } from "./permissions.ts";
export type { Link, OpenOptions, Robot } from "./robot.ts";
export { beginSingleSignOn, finishSingleSignOn } from "./single-sign-on.ts";
export * from "./video/public.ts";
