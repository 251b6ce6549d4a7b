import { fromJson } from "@bufbuild/protobuf";
import { base64Decode } from "@bufbuild/protobuf/wire";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { createClient } from "@connectrpc/connect";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { type Session, SessionSchema } from "../../protocol/gen/reins/v1/session_pb.ts";
import { type Robot as RobotSummary, SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { type StopAllResponse_Result, TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { type Admin, openAdmin } from "./admin.ts";
import { type Fleet, openFleet } from "./fleet.ts";
import { type Help, openHelp } from "./help.ts";
import { type Incidents, incidentsOf } from "./incidents/incidents.ts";
import { limitUnary } from "./limit-unary.ts";
import { type OpenOptions, openRobot, type Robot } from "./robot.ts";

const END_SESSION_TIMEOUT_MS = 5000;
const OPTIONS = { timeoutMs: 10_000 };
/** Over HTTP/1.1 a browser has six connections to the hub. The map's tiles take two, and a stop must find one free. */
const MAX_OPEN_CALLS = 3;

export interface SignInOptions {
  /** The hub's address. By default, the folder that this page came from. */
  url?: string;
  pin?: string;
  /** With a PIN: what others see you as. */
  name?: string;
  key?: string;
  /** From an earlier `hub.token`. */
  token?: string;
  /** Needed when more than one robot can be meant. */
  robot?: string;
}

/** A wrong PIN, or a key that is wrong or has expired. */
export class SignInError extends Error {
  override readonly name = "SignInError";
  /** Undefined for a key. */
  readonly attemptsRemaining: number | undefined;
  readonly retryAfterMs: number;
  readonly expired: boolean;

  constructor(attemptsRemaining: number | undefined, retryAfterMs: number, expired = false) {
    super(expired ? "This key has expired." : describeFailure(attemptsRemaining, retryAfterMs));
    this.expired = expired;
    this.attemptsRemaining = attemptsRemaining;
    this.retryAfterMs = retryAfterMs;
  }
}

/** A session on a hub. */
export interface Hub {
  readonly url: string;
  readonly token: string;
  readonly session: Session;
  robots(): Promise<RobotSummary[]>;
  /** Resolves once the robot has admitted the session and said what it offers. */
  open(robot?: string, options?: OpenOptions): Promise<Robot>;
  /** One try, with a result for each robot. `fleet` also keeps a report, and sends an emergency stop again. */
  stopAll(options?: { emergency?: boolean }): Promise<StopAllResponse_Result[]>;
  readonly fleet: Fleet;
  /** What a robot has kept of its black box. */
  incidents(robot: string): Incidents;
  /** For a session with the role admin. */
  readonly admin: Admin;
  readonly help: Help;
  /** Where the street map's tiles come from. */
  mapTiles(): Promise<{ url: string; attribution: string }>;
  sessions(): Promise<Session[]>;
  /** Without an id, signs out. `keyName` names the key that the session came from, if any, which still works. */
  endSession(sessionId?: string): Promise<{ keyName: string }>;
}

/** With no slash at the end. */
export function hubUrl(given = "."): string {
  return new URL(given, globalThis.location?.href).href.replace(/\/$/, "");
}

export async function signIn(options: SignInOptions): Promise<Hub> {
  const url = hubUrl(options.url);
  const token = options.token ?? (await authenticate(url, options));
  const interceptors = [limitUnary(MAX_OPEN_CALLS)];
  const transport = hubTransport({ url, token, interceptors });
  const forStops = hubTransport({ url, token });
  const auth = createClient(AuthService, transport);
  const session = sessionIn(token);
  return {
    url,
    token,
    session,
    robots: async () => (await createClient(SignallingService, transport).listRobots({}, OPTIONS)).robots,
    open: (robot, openOptions) => openRobot({ url, token, session, robot }, openOptions),
    stopAll: async (request = {}) => (await createClient(TeleopService, forStops).stopAll(request)).results,
    fleet: openFleet(forStops),
    incidents: (robot) => incidentsOf(robot, hubTransport({ url, token, robot, interceptors })),
    admin: openAdmin(transport),
    mapTiles: () => createClient(RouterService, transport).getMapTiles({}, OPTIONS),
    help: openHelp(transport, session.id),
    sessions: async () => (await auth.listSessions({}, OPTIONS)).sessions,
    endSession: (sessionId) => auth.endSession({ sessionId }, { timeoutMs: END_SESSION_TIMEOUT_MS }),
  };
}

/** Signs in and opens one robot. */
export async function connect(options: SignInOptions & OpenOptions): Promise<Robot> {
  return (await signIn(options)).open(options.robot, options);
}

async function authenticate(url: string, { robot, pin, name, key }: SignInOptions): Promise<string> {
  const result = await createClient(AuthService, hubTransport({ url })).authenticate({
    robot,
    pin,
    name,
    key,
  });
  if (result.authenticated) return result.token;
  throw new SignInError(
    result.attemptsRemaining,
    result.retryAfter ? durationMs(result.retryAfter) : 0,
    result.expired,
  );
}

/** For display only: the hub checks the signature on every call. */
function sessionIn(token: string): Session {
  try {
    const claims = JSON.parse(new TextDecoder().decode(base64Decode(token.split(".")[1] ?? "")));
    return fromJson(SessionSchema, claims.session, { ignoreUnknownFields: true });
  } catch {
    throw new Error("that is no session token; pass a key as `key`");
  }
}

function describeFailure(attemptsRemaining: number | undefined, retryAfterMs: number): string {
  if (attemptsRemaining === undefined) return "The hub does not know this key.";
  if (attemptsRemaining > 0)
    return `Wrong PIN. ${attemptsRemaining} ${attemptsRemaining === 1 ? "try" : "tries"} left.`;
  const seconds = Math.ceil(retryAfterMs / 1000);
  return `Too many wrong PINs. Try again in ${seconds < 120 ? `${seconds} s` : `${Math.ceil(seconds / 60)} min`}.`;
}
