import type { DescMethod } from "@bufbuild/protobuf";
import { Code, type ConnectError } from "@connectrpc/connect";
import { PERMITS, type TransportName } from "../gen/permits.ts";
import { Role } from "../gen/reins/v1/permit_pb.ts";
import { type TypedReason, typedError } from "../rpc/error-reason.ts";
import { type MethodPermit, methodName, type RoleName } from "./classify.ts";

export type Permit = MethodPermit<TransportName>;

export const ROLES: Record<RoleName, Role> = {
  anyone: Role.ANYONE,
  viewer: Role.VIEWER,
  driver: Role.DRIVER,
  admin: Role.ADMIN,
  robot: Role.ROBOT,
};

export function roleName(role: Role): string {
  return Object.entries(ROLES).find(([, value]) => value === role)?.[0] ?? "unknown";
}

export interface Holder {
  role: Role;
  scopes: string[];
  /** In m/s. A holder who has one moves the robot only by Drive and Move, whose twists the safety core bounds. */
  maxSpeed?: number;
}

/** What only the robot knows. The router leaves it out, and the robot runs the gate again with it. */
export interface Motion {
  holdsLease: boolean;
  latched: boolean;
}

export function permitOf(method: DescMethod): Permit {
  const permit = PERMITS[methodName(method)];
  if (!permit) throw new Error(`${methodName(method)} is not in the permit table`);
  return permit;
}

/** An admin has every scope. */
export function hasScope(holder: Holder, scope: string): boolean {
  return scope === "" || holder.role === Role.ADMIN || holder.scopes.includes(scope);
}

/**
 * The one gate, for every transport. It throws an error that names the method, the transport and
 * the reason. `holder` is undefined for a caller who has not signed in.
 */
export function gate(
  permit: Permit,
  transport: TransportName,
  holder: Holder | undefined,
  motion?: Motion,
): void {
  const deny = (text: string, typed: TypedReason): ConnectError =>
    refusal(permit, transport, text, Code.PermissionDenied, typed);
  const verdict = permit.transports[transport];
  if (verdict !== true) throw refusal(permit, transport, verdict);
  if (permit.role === "anyone") return;
  if (!holder) throw refusal(permit, transport, "sign in first", Code.Unauthenticated);
  if (!includes(holder.role, ROLES[permit.role])) {
    throw deny(`it needs the role ${permit.role}, and the caller is a ${roleName(holder.role)}`, {
      reason: "needs_role",
      subject: permit.role,
    });
  }
  if (!hasScope(holder, permit.scope))
    throw deny(`it needs the scope "${permit.scope}"`, { reason: "needs_scope", subject: permit.scope });
  if (!permit.moves || !motion) return;
  if (holder.maxSpeed !== undefined)
    throw deny(beyondSpeedLimit("it", holder.maxSpeed), { reason: "speed_limited" });
  if (motion.latched) throw deny("the emergency stop is latched", { reason: "latched" });
  if (!motion.holdsLease)
    throw deny("it moves the robot, so take control first", { reason: "needs_control" });
}

/** Why something that moves the robot at a speed of its own is refused. */
export function beyondSpeedLimit(what: string, maxSpeed: number): string {
  return `${what} can move the robot in a way that this session's limit of ${maxSpeed} m/s cannot bound`;
}

export function refusal(
  permit: Pick<Permit, "method">,
  transport: TransportName,
  reason: string,
  code: Code = Code.PermissionDenied,
  typed: TypedReason = code === Code.Unauthenticated
    ? { reason: "needs_sign_in" }
    : { reason: "refused", subject: reason },
): ConnectError {
  return typedError(`${permit.method} is refused over ${transport}: ${reason}`, code, typed);
}

function includes(held: Role, least: Role): boolean {
  return least === Role.ROBOT ? held === least : held >= least && held <= Role.ADMIN;
}
