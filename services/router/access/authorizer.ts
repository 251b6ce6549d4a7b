import { Code, ConnectError } from "@connectrpc/connect";
import type { TransportName } from "../../../protocol/gen/permits.ts";
import { Role } from "../../../protocol/gen/reins/v1/permit_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { gate, type Permit, refusal } from "../../../protocol/permit/gate.ts";
import { robotIdProblem } from "../../../protocol/rpc/headers.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { isFinal } from "../../../protocol/rpc/redial.ts";
import { onAbort, within } from "../../../util/async/lifetime.ts";
import { mayReach } from "../../shared/access/reach.ts";
import type { Caller } from "../../shared/caller.ts";
import type { Bytes } from "../../shared/metrics.ts";
import type { ServiceContext } from "../../shared/service.ts";
import { Admissions } from "./admissions.ts";
import { Sessions } from "./sessions.ts";

/** A page holds about ten; a bare key is one session for every program that uses it. Stops are not counted. */
const MAX_CALLS_PER_SESSION = 8192;

export interface AuthRequest {
  permit: Permit;
  transport: TransportName;
  /** A token or a key; empty for none. */
  credential: string;
  /** Empty when the caller named none. */
  robot: string;
  source: string;
  /** Must abort when the call is over. */
  signal: AbortSignal;
  /** What the transport counts the call's bytes in. Once the call is authorized, that is its robot's counts. */
  meter?: { bytes: Bytes; shared?: boolean };
}

export interface AuthorizedCall {
  caller: Caller;
  /** Aborts when the call is over, or with an error when its session ends. */
  signal: AbortSignal;
}

export function bearer(authorization: string | null | undefined): string {
  return /^Bearer +(\S+) *$/i.exec(authorization ?? "")?.[1] ?? "";
}

/** Checks every public call: its credential, its permit, its robot, and that the robot accepts the session. */
export class Authorizer {
  readonly #context: ServiceContext;
  readonly #sessions: Sessions;
  readonly #admissions: Admissions;
  readonly #openCalls = new Map<string, { session: Session; calls: Set<AbortController> }>();

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#sessions = new Sessions(context);
    this.#admissions = new Admissions(context);
    this.#sessions.onChange(() => {
      for (const { session, calls } of this.#openCalls.values()) {
        const end = this.#sessions.endOf(session);
        if (end) for (const call of calls) call.abort(end);
      }
      this.#admissions.end((session) => this.#sessions.endOf(session));
    });
  }

  async authorize(authRequest: AuthRequest): Promise<AuthorizedCall> {
    const { permit, transport, credential, source } = authRequest;
    const signedIn = credential !== "" && permit.role !== "anyone";
    const session = signedIn ? await this.#sessions.identify(credential, permit.stops) : undefined;
    try {
      if (signedIn && !session) {
        throw refusal(
          permit,
          transport,
          "the token or key is wrong, or has ended: sign in again",
          Code.Unauthenticated,
        );
      }
      gate(permit, transport, session);
      if (!session) return { caller: { robot: "", source }, signal: authRequest.signal };
      return await this.#admit(authRequest, session);
    } catch (error) {
      if (isFinal(error)) {
        const facts = {
          method: permit.method,
          transport,
          name: session?.name,
          robot: authRequest.robot,
          robots: session?.robots.join() || undefined,
          source,
        };
        this.#context.audit("refusal", { ...facts, reason: reasonOf(error) });
      }
      throw error;
    }
  }

  async #admit(authRequest: AuthRequest, identified: Session): Promise<AuthorizedCall> {
    const { permit, credential, source } = authRequest;
    const robot = permit.hubWide ? "" : await this.#robotOf(authRequest, identified);
    if (permit.stops) return { caller: { session: identified, robot, source }, signal: authRequest.signal };
    // A robot's links must not depend on session-auth, or a stop could not reach it.
    const isRobot = identified.role === Role.ROBOT;
    const session = isRobot ? identified : await this.#sessions.confirm(credential, identified, source);
    const call = this.#track(session, authRequest.signal);
    const admitted = robot && !isRobot ? await this.#admissions.admit(session, robot, call) : undefined;
    // The robot would refuse this too, but could not say why.
    if (admitted?.viewerOnly && permit.role !== "viewer") {
      const reason = `the bridge of robot "${robot}" is too old to enforce this session's speed limit: upgrade it`;
      throw refusal(permit, authRequest.transport, reason);
    }
    if (robot && authRequest.meter) {
      const bytes = this.#context.metrics.trafficOf(robot, isRobot ? "robot" : "viewers", call.signal);
      // One /rpc socket brings the same meter with each of its calls.
      if (!authRequest.meter.shared) bytes.in += authRequest.meter.bytes.in;
      Object.assign(authRequest.meter, { bytes, shared: true });
    }
    return { caller: { session, robot, source }, signal: call.signal };
  }

  async #robotOf({ permit, transport, robot }: AuthRequest, session: Session): Promise<string> {
    if (robot) {
      const problem = robotIdProblem(robot);
      if (problem) throw new ConnectError(problem, Code.InvalidArgument);
      if (!mayReach(session, robot))
        throw refusal(permit, transport, `the caller may not reach robot "${robot}"`);
      return robot;
    }
    if (session.robots.length === 1) return session.robots[0] as string;
    const { directory } = this.#context;
    const online = (): string[] =>
      directory.robots(permit.stops ? "teleop" : "signalling").filter((id) => mayReach(session, id));
    if (!permit.stops || online().length !== 1) await directory.refresh();
    const robots = online();
    if (robots.length === 1) return robots[0] as string;
    if (robots.length === 0) throw new ConnectError("no robot is online", Code.Unavailable);
    const some = robots.sort().slice(0, 10).join(", ");
    throw new ConnectError(`name a robot in the reins-robot header, such as: ${some}`, Code.InvalidArgument);
  }

  #track(session: Session, signal: AbortSignal): AbortController {
    const end = this.#sessions.endOf(session);
    if (end) throw end;
    const entry = this.#openCalls.get(session.id) ?? { session, calls: new Set() };
    if (entry.calls.size >= MAX_CALLS_PER_SESSION) {
      throw new ConnectError(
        `the session has ${MAX_CALLS_PER_SESSION} calls open already`,
        Code.ResourceExhausted,
      );
    }
    const call = within(signal);
    this.#openCalls.set(session.id, entry);
    entry.calls.add(call);
    this.#sessions.endAtExpiry(session, call);
    onAbort(call.signal, () => {
      entry.calls.delete(call);
      if (entry.calls.size === 0) this.#openCalls.delete(session.id);
    });
    return call;
  }
}
