import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { isExpired } from "../../protocol/access/tokens.ts";
import type { AuthenticateRequest, AuthenticateResponseSchema } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { typedError } from "../../protocol/rpc/error-reason.ts";
import { robotIdProblem } from "../../protocol/rpc/headers.ts";
import type { ServiceContext } from "../shared/service.ts";
import type { SessionStore } from "./session-store.ts";

export const MAX_NAME_LENGTH = 64;
const TIMEOUT_MS = 5000;

type Result = MessageInitShape<typeof AuthenticateResponseSchema>;

export async function signIn(
  context: ServiceContext,
  sessions: SessionStore,
  request: AuthenticateRequest,
  source: string | undefined,
): Promise<Result> {
  // Both get pasted, and a PIN is often read out in two halves.
  const key = request.key.trim();
  const pin = request.pin.replace(/[\s-]/g, "");
  if ((key === "") === (pin === ""))
    throw new ConnectError("give either a PIN or a key", Code.InvalidArgument);

  const finish = async (session: Session | undefined, result: Result, failure = {}): Promise<Result> => {
    const facts = { by: key ? "key" : "pin", ...(session && sessionFacts(session)), source, ...failure };
    context.audit("sign_in", { authenticated: session !== undefined, ...facts });
    if (!session) return result;
    return { authenticated: true, token: await context.tokens.signSession(session), session };
  };

  if (key) {
    await context.keyring.catchUp();
    const grant = context.keyring.find(key);
    if (grant && isExpired(grant)) {
      const failure = { name: grant.name, robots: grant.robots.join(), reason: "the key has expired" };
      return finish(undefined, { expired: true }, failure);
    }
    if (grant?.role === Role.ROBOT) {
      throw new ConnectError("a robot's key is for its bridge: sign in with another", Code.PermissionDenied);
    }
    return finish(grant && (await sessions.open(grant)), {});
  }

  if (!/^\d{6}$/.test(pin)) throw new ConnectError("a PIN is six digits", Code.InvalidArgument);
  const name = displayName(request.name);
  const robot = await robotFor(context, request.robot);
  const signalling = context.peers.client(SignallingService, { robot });
  const { pinId, attemptsRemaining, retryAfter, ownHub } = await signalling.checkPin(
    { pin, source },
    { timeoutMs: TIMEOUT_MS },
  );
  if (!pinId) return finish(undefined, { attemptsRemaining, retryAfter }, { robot });
  const scopes = ownHub ? ["reset", "inspect", "configure", "incidents"] : ["reset"];
  const origin = { case: "pinId", value: pinId } as const;
  return finish(await sessions.open({ name, role: Role.DRIVER, robots: [robot], scopes, origin }), {});
}

/** For the audit log, where `robots` decides which admins see the entry. */
export function sessionFacts({ id, name, robots }: Session) {
  return { name, session: id, robots: robots.join() || undefined };
}

export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ").trim();
}

function displayName(given: string): string {
  const name = printable(given);
  if (name.length <= MAX_NAME_LENGTH) return name || "Guest";
  throw new ConnectError(`a name has at most ${MAX_NAME_LENGTH} characters`, Code.InvalidArgument);
}

/** The caller has not signed in, so no answer tells it which robots there are. */
async function robotFor({ peers }: ServiceContext, named: string): Promise<string> {
  const problem = named && robotIdProblem(named);
  if (problem) throw new ConnectError(problem, Code.InvalidArgument);
  const { robots } = await peers
    .client(SignallingService, { robot: "" })
    .listRobots({}, { timeoutMs: TIMEOUT_MS });
  const [first, second] = robots.filter(({ id, takesPin }) => takesPin && (!named || id === named));
  if (second)
    throw typedError("several robots here take a PIN: name yours", Code.InvalidArgument, {
      reason: "robot_not_named",
    });
  if (first) return first.id;
  const which = named ? `no robot "${named}"` : "no robot";
  throw new ConnectError(
    `${which} that takes a PIN is online here: wait for it, or use a key`,
    Code.FailedPrecondition,
  );
}
