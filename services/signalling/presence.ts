import { isDeepStrictEqual } from "node:util";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { CallLimit, holderOf } from "../../protocol/access/call-limit.ts";
import type { HelpAsks_Ask, HelpRequest } from "../../protocol/gen/reins/v1/help_pb.ts";
import { type Manifest, ManifestSchema } from "../../protocol/gen/reins/v1/manifest_pb.ts";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import {
  type CheckPinRequest,
  type CheckPinResponse,
  CheckPinResponseSchema,
  type SignallingServiceLinkRequest_Heartbeat as Heartbeat,
  type SignallingServiceLinkRequest as LinkRequest,
  type SignallingServiceLinkRequest_Register as Register,
  type Robot,
  RobotSchema,
  type SignallingServiceLinkResponseSchema,
  type SignallingServiceLinkRequest_Verdict as Verdict,
} from "../../protocol/gen/reins/v1/signalling_pb.ts";
import type { Fix } from "../../protocol/gen/reins/v1/status_pb.ts";
import type { CallStream } from "../../protocol/rpc/call-stream.ts";
import { PendingRequests } from "../../protocol/rpc/pending-requests.ts";
import { after, onAbort, within } from "../../util/async/lifetime.ts";
import { follow, until, Value } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import { RefCounts } from "./ref-counts.ts";

const LIFETIME_MS = 10_000;
/** Heartbeats are 2 s apart. */
export const SILENT_MS = 3000;
const PROBE_MS = 1000;
const PIN_TIMEOUT_MS = 4000;
const MAX_SESSIONS = 1000;
const MAX_JOINS = 1000;

export type LinkStream = CallStream<MessageInitShape<typeof SignallingServiceLinkResponseSchema>>;

interface SessionEntry {
  session: Session;
  calls: number;
  release(): void;
  verdict: Value<Verdict | undefined>;
}

/** One registered robot, for as long as its link lasts: what it offers and who is with it. */
export class Presence {
  readonly id: string;
  readonly instance: string;
  /** The id of the robot's present PIN. */
  readonly pinId: Value<string>;
  readonly manifest: Value<Manifest>;
  /** Its entry in ListRobots. */
  readonly summary: Value<Robot>;
  /** The sessions that the robot has accepted. */
  readonly admitted = new Value<Session[]>([]);
  readonly helpAsks = new Value<HelpAsks_Ask[]>([]);
  readonly joins = new CallLimit(MAX_JOINS, "viewers are with the robot already");
  readonly viewers = new RefCounts();
  readonly cameras = new RefCounts();
  readonly smallCameras = new RefCounts();
  /** Counts the robot's messages, each after it has taken effect. */
  readonly messageCount = new Value(0);
  /** It has missed a heartbeat. */
  readonly silent = new Value(false);
  readonly #stream: LinkStream;
  readonly #entries = new Map<string, SessionEntry>();
  readonly #sessionLimit = new CallLimit(MAX_SESSIONS, "sessions are with the robot already");
  readonly #pins: PendingRequests<CheckPinResponse>;
  #heardMs = monotonicMs();

  constructor(id: string, { instance, manifest, takesPin, pinId }: Register, stream: LinkStream) {
    this.id = id;
    this.instance = instance;
    this.pinId = new Value(pinId);
    this.manifest = new Value(manifest ?? create(ManifestSchema, { id }));
    this.summary = new Value(create(RobotSchema, { id, version: manifest?.version, takesPin }));
    this.#stream = stream;
    this.#pins = new PendingRequests(stream.signal);

    let silence: NodeJS.Timeout | undefined;
    const missedHeartbeat = (): void => {
      silence = setTimeout(
        () => this.drop(`has been silent for ${LIFETIME_MS / 1000} s`),
        LIFETIME_MS - SILENT_MS,
      );
      this.silent.set(true);
    };
    follow(this.messageCount, stream.signal, () => {
      clearTimeout(silence);
      silence = setTimeout(missedHeartbeat, SILENT_MS);
      this.silent.set(false);
    });
    onAbort(stream.signal, () => clearTimeout(silence));
    const sendDemand = (): void => {
      const demand = {
        cameras: this.cameras.names.get(),
        smallCameras: this.smallCameras.names.get(),
        viewers: this.viewers.names.get(),
      };
      stream.send({ message: { case: "demand", value: demand } });
    };
    this.viewers.names.subscribe(sendDemand);
    this.cameras.names.subscribe(sendDemand);
    this.smallCameras.names.subscribe(sendDemand);
  }

  get signal(): AbortSignal {
    return this.#stream.signal;
  }

  get silentForMs(): number {
    return monotonicMs() - this.#heardMs;
  }

  receive({ message }: LinkRequest): void {
    this.#heardMs = monotonicMs();
    if (message.case === "heartbeat") this.#receiveHeartbeat(message.value);
    if (message.case === "manifest") this.manifest.set(message.value);
    if (message.case === "pinId") this.pinId.set(message.value);
    if (message.case === "drive") this.summary.set({ ...this.summary.get(), drive: message.value });
    if (message.case === "health") this.summary.set({ ...this.summary.get(), health: message.value });
    if (message.case === "help") this.helpAsks.set(message.value.asks);
    if (message.case === "verdict") this.#entries.get(message.value.sessionId)?.verdict.set(message.value);
    if (message.case === "pin") {
      this.#pins.answer(message.value.id, message.value.result ?? create(CheckPinResponseSchema));
    }
    this.messageCount.set(this.messageCount.get() + 1);
  }

  #receiveHeartbeat({ status, clockMs }: Heartbeat): void {
    if (clockMs !== undefined) this.#stream.send({ message: { case: "echoMs", value: clockMs } });
    if (status?.fix && !isOnEarth(status.fix)) status.fix = undefined;
    const summary = this.summary.get();
    if (!isDeepStrictEqual(status, summary.status)) this.summary.set({ ...summary, status });
  }

  sendHelp(requests: HelpRequest[]): void {
    this.#stream.send({ message: { case: "help", value: { requests } } });
  }

  drop(why: string): void {
    this.#stream.close(new ConnectError(`robot "${this.id}" ${why}`, Code.Aborted));
  }

  /** Whether the robot answers within a second. */
  async probe(): Promise<boolean> {
    const before = this.messageCount.get();
    const wait = within(this.signal);
    after(PROBE_MS, wait.signal, () => wait.abort());
    this.#stream.send({ message: { case: "probe", value: {} } });
    const alive = await until(this.messageCount, (count) => count > before, wait.signal).then(
      Boolean,
      () => false,
    );
    wait.abort();
    return alive;
  }

  async checkPin(check: CheckPinRequest): Promise<CheckPinResponse> {
    const result = await this.#pins.ask(
      (id) => this.#stream.send({ message: { case: "pin", value: { id, check } } }),
      PIN_TIMEOUT_MS,
      { group: check.source, caller: "" },
    );
    if (!result.notChecked) return result;
    throw new ConnectError(
      "the robot cannot check a PIN, because its disk cannot be written: sign in with a key, or free space on the robot",
      Code.FailedPrecondition,
    );
  }

  /** Asks the robot to admit the session, until the signal aborts. The robot may change its verdict. */
  requestAdmission(session: Session, signal: AbortSignal): Value<Verdict | undefined> {
    const entry = this.#entries.get(session.id) ?? this.#addSession(session);
    entry.calls++;
    onAbort(signal, () => {
      if (--entry.calls > 0) return;
      this.#entries.delete(session.id);
      entry.release();
      this.#stream.send({ message: { case: "left", value: session.id } });
      this.#updateAdmitted();
    });
    return entry.verdict;
  }

  /** An older bridge would ignore a speed limit. It goes by the role that it is told, so it is told "viewer". */
  takesAsViewer({ maxSpeed }: Session): boolean {
    return maxSpeed !== undefined && !this.manifest.get().enforcesMaxSpeed;
  }

  #addSession(asking: Session): SessionEntry {
    const session = this.takesAsViewer(asking) ? { ...asking, role: Role.VIEWER } : asking;
    const release = this.#sessionLimit.take(holderOf(session));
    const entry: SessionEntry = {
      session,
      calls: 0,
      release,
      verdict: new Value<Verdict | undefined>(undefined),
    };
    entry.verdict.subscribe(() => this.#updateAdmitted());
    this.#entries.set(session.id, entry);
    const sessionLeftMs = session.expireTime && timestampMs(session.expireTime) - Date.now();
    this.#stream.send({ message: { case: "arrived", value: session }, sessionLeftMs });
    return entry;
  }

  #updateAdmitted(): void {
    const accepted = [...this.#entries.values()].filter(({ verdict }) => verdict.get()?.accepted);
    this.admitted.set(accepted.map(({ session }) => session));
  }
}

function isOnEarth({ latitude, longitude, headingDeg = 0, accuracyM = 0 }: Fix): boolean {
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 && Number.isFinite(headingDeg + accuracyM);
}
