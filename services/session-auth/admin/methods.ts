import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import { Code, ConnectError } from "@connectrpc/connect";
import type { AuthService } from "../../../protocol/gen/reins/v1/auth_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { mayReach } from "../../shared/access/reach.ts";
import { signedInCaller } from "../../shared/caller.ts";
import type { Author } from "./key-editor.ts";

type AllMethods = ServiceImpl<typeof AuthService>;
export type Methods<Name extends keyof AllMethods> = Pick<AllMethods, Name>;

/** The router has checked the caller's role. */
export function adminOf(call: HandlerContext): { admin: Session; author: Author } {
  const { session, source } = signedInCaller(call);
  return { admin: session, author: { by: session.name, source } };
}

export function requireReach(admin: Session, robot: string): void {
  if (!mayReach(admin, robot))
    throw new ConnectError(`the caller may not reach robot ${JSON.stringify(robot)}`, Code.PermissionDenied);
}

/** For checks that the command shares, which throw plain errors. */
export function checkArgument<T>(check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw new ConnectError((error as Error).message, Code.InvalidArgument);
  }
}
