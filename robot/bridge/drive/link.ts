import type { DescMethod, MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { randomSecret } from "../../../protocol/access/secrets.ts";
import { type Cause, cause } from "../../../protocol/drive/causes.ts";
import { Role } from "../../../protocol/gen/reins/v1/permit_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import {
  Contest,
  type DriveRequest,
  type DriveRequest_Acquire,
  type DriveResponseSchema,
  TeleopService,
  type TeleopServiceLinkRequestSchema,
  type TeleopServiceLinkResponse,
  type TeleopServiceLinkResponse_Move,
} from "../../../protocol/gen/reins/v1/teleop_pb.ts";
import { permitOf, refusal } from "../../../protocol/permit/gate.ts";
import type { CallStream } from "../../../protocol/rpc/call-stream.ts";
import { typedReasonOf } from "../../../protocol/rpc/error-reason.ts";
import { viewerIdentity } from "../../../protocol/sfu/identity.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import type { Acquire, Caller, Effect } from "../../safety/events.ts";
import type { BridgeContext } from "../context.ts";
import type { Hub } from "../link/hub.ts";
import type { Engine } from "./engine.ts";
import type { DrivePackets } from "./packets.ts";
import { driverOf, principalOf, twistOf } from "./wire.ts";

type ToHub = MessageInitShape<typeof TeleopServiceLinkRequestSchema>;
type ToDriver = MessageInitShape<typeof DriveResponseSchema>["message"];

const { method } = TeleopService;
const CONTESTS: Record<number, Acquire["contest"]> = { [Contest.ASK]: "ask", [Contest.TAKE]: "take" };

/** One connection to a hub's teleop service. Every call that it carries ends with it. */
export class TeleopLink {
  readonly #context: BridgeContext;
  readonly #engine: Engine;
  readonly #hub: Hub;
  readonly #packets: DrivePackets;
  readonly #stream: CallStream<ToHub>;
  /** Keeps this link's call ids apart from every other link's. */
  readonly #prefix = randomSecret(6);
  readonly #open = new Map<number, Caller>();

  constructor(
    context: BridgeContext,
    engine: Engine,
    hub: Hub,
    packets: DrivePackets,
    stream: CallStream<ToHub>,
  ) {
    this.#context = context;
    this.#engine = engine;
    this.#hub = hub;
    this.#packets = packets;
    this.#stream = stream;
    follow(
      context.driveState,
      stream.signal,
      (value) => value && stream.send({ message: { case: "state", value } }),
    );
    follow(hub.sessions, stream.signal, (sessions) => {
      this.#end(cause("session_ended"), ({ session }) => !sessions.has(session));
    });
    onAbort(stream.signal, () => this.#end(cause("link_lost"), () => true));
  }

  receive(response: TeleopServiceLinkResponse): void {
    try {
      this.#handle(response);
    } catch (error) {
      this.#refuse(response.id, error);
    }
  }

  #refuse(id: number, error: unknown): void {
    const { code, rawMessage: message } = ConnectError.from(error, Code.FailedPrecondition);
    const reason = typedReasonOf(error);
    this.#stream.send({ id, message: { case: "refusal", value: { code, message, reason } } });
  }

  async #reset(id: number, by: string, echoMs: number): Promise<void> {
    // A latch file that could not be written gets another try, since the reset is refused while it fails.
    await this.#engine.latchSaved();
    this.#engine.reset(by, echoMs);
    await this.#engine.latchSaved();
    this.#done(id);
  }

  #handle({ id, session, message }: TeleopServiceLinkResponse): void {
    const engine = this.#engine;
    const call = this.#open.get(id)?.id;
    // The robot's own record of the session counts, not what the link says of it.
    const authorize = (called: DescMethod): Session => this.#hub.authorize(session?.id ?? "", called);
    switch (message.case) {
      case "stop": {
        const { emergency } = message.value;
        // Stops skip admission, so this session may be one that the robot has never seen.
        engine.stop(session?.name || "Someone", session ? principalOf(session) : "", emergency);
        return emergency ? void engine.latchSaved().then(() => this.#done(id)) : this.#done(id);
      }
      case "reset": {
        const { name } = authorize(method.resetEmergencyStop);
        return void this.#reset(id, name, message.value.echoMs).catch((error) => this.#refuse(id, error));
      }
      case "clock":
        return this.#stream.send({ id, message: { case: "clockMs", value: this.#context.now() } });
      case "move":
        return this.#move(id, authorize(method.move), message.value);
      case "drive": {
        const request = message.value.message;
        if (call) return this.#relay(call, request);
        if (request.case === "acquire") this.#acquire(id, authorize(method.drive), request.value);
        return;
      }
      case "pulse":
        return void (call && engine.step({ kind: "heartbeat", id: call }));
      case "gone":
        return void (call && engine.step({ kind: "gone", id: call, cause: cause("released") }));
    }
  }

  #acquire(id: number, session: Session, { viewerId, blind, contest, person }: DriveRequest_Acquire): void {
    if (contest === Contest.TAKE && session.role !== Role.ADMIN) {
      throw refusal(permitOf(method.drive), "connect", "only an admin may take control from its holder");
    }
    const identity = viewerId ? viewerIdentity(session.id, viewerId) : undefined;
    const send = (message: ToDriver): void =>
      this.#stream.send({ id, message: { case: "drive", value: { message } } });
    // A robot with no drive still lends the lease to the methods of its API that move it.
    if (!this.#engine.driving.drivable && !this.#context.manifest.get().api) {
      return send({ case: "ended", value: cause("no_drive") });
    }
    const caller = this.#begin(id, session, viewerId, (effect) => {
      if (effect.kind === "beacon" && identity) this.#packets.beacon(identity, effect.beacon);
      const message = toDriver(effect, caller);
      if (message && !(effect.kind === "beacon" && this.#stream.waiting > 1)) send(message);
    });
    caller.person = person;
    caller.sfu = identity && this.#packets.sender(identity);
    this.#engine.step({ kind: "acquire", caller, blind, contest: CONTESTS[contest] ?? "none" });
  }

  #relay(id: string, request: DriveRequest["message"]): void {
    if (request.case === "command") this.#packets.command(id, request.value);
    if (request.case === "heartbeat")
      this.#engine.step({ kind: "heartbeat", id, echoMs: request.value.echoMs });
    if (request.case === "handBack") this.#engine.step({ kind: "hand_back", id });
    if (request.case === "handover") this.#engine.step({ kind: "answer", id, give: request.value.give });
  }

  #move(id: number, session: Session, move: TeleopServiceLinkResponse_Move): void {
    const refuse = (why: Cause): void => {
      const code = why.code === "emergency_stop" ? Code.PermissionDenied : Code.FailedPrecondition;
      const error = refusal(permitOf(method.move), "connect", why.message, code);
      this.#context.audit("refusal", { name: session.name, reason: error.rawMessage });
      this.#refuse(id, error);
    };
    if (!this.#engine.driving.motors) return refuse(cause("no_drive"));
    const caller = this.#begin(id, session, "", (effect) => {
      if (effect.kind === "refused") refuse(effect.cause);
      if (effect.kind === "ended")
        this.#stream.send({ id, message: { case: "moveEnded", value: effect.cause } });
    });
    const { durationMs, echoMs, waitedMs } = move;
    this.#engine.step({ kind: "move", caller, twist: twistOf(move.twist), durationMs, echoMs, waitedMs });
  }

  #begin(id: number, session: Session, viewerId: string, tell: (effect: Effect) => void): Caller {
    const { name, maxSpeed } = session;
    const caller = {
      id: `${this.#prefix}/${id}`,
      session: session.id,
      principal: principalOf(session),
      name,
      viewerId,
      maxSpeed,
    };
    this.#open.set(id, caller);
    this.#engine.calls.set(caller.id, (effect) => {
      tell(effect);
      if (effect.kind !== "ended" && effect.kind !== "refused") return;
      this.#open.delete(id);
      this.#engine.calls.delete(caller.id);
    });
    return caller;
  }

  /** The newest first, so that the lease is not handed to a call that is about to end too. */
  #end(why: Cause, test: (caller: Caller) => boolean): void {
    for (const { id } of [...this.#open.values()].filter(test).reverse()) {
      this.#engine.step({ kind: "gone", id, cause: why });
    }
  }

  #done(id: number): void {
    this.#stream.send({ id, message: { case: "done", value: this.#context.driveState.get() ?? {} } });
  }
}

function toDriver(effect: Effect, me: Caller): ToDriver | undefined {
  switch (effect.kind) {
    case "granted":
      return { case: "granted", value: { generation: effect.generation } };
    case "beacon":
      return { case: "beacon", value: effect.beacon };
    case "asked":
      if (effect.holder === me) return { case: "askedBy", value: driverOf(effect.asker) };
      return { case: "waitingFor", value: driverOf(effect.holder) };
    case "no_longer_asked":
      return { case: "noLongerAskedBy", value: driverOf(effect.asker) };
    case "ended":
    case "refused":
      return { case: "ended", value: effect.cause };
    default:
      return undefined;
  }
}
