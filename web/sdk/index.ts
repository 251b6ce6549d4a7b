/** The web SDK: `import { connect } from "reins/web"`. */
export { Code, ConnectError } from "@connectrpc/connect";
export type { ReadonlyValue } from "../../lib/async/value.ts";
export type { Manifest } from "../../lib/gen/reins/v1/manifest_pb.ts";
export { Role } from "../../lib/gen/reins/v1/permit_pb.ts";
export type { Session } from "../../lib/gen/reins/v1/session_pb.ts";
export type {
  Company_Member as Member,
  Robot as RobotSummary,
} from "../../lib/gen/reins/v1/signalling_pb.ts";
export { reasonOf } from "../../lib/rpc/redial.ts";
export * from "./api/public.ts";
export * from "./audio/public.ts";
export * from "./channels/public.ts";
export * from "./drive/public.ts";
export * from "./encryption/public.ts";
export { connect, type Hub, SignInError, type SignInOptions, signIn } from "./hub.ts";
export * from "./media/public.ts";
export type { Link, OpenOptions, Robot } from "./robot.ts";
