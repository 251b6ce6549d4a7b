import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { CallLimit, holderOf } from "../../../protocol/access/call-limit.ts";
import type {
  LinkIncidentsRequest,
  LinkIncidentsResponseSchema,
  ListIncidentsResponse,
  MarkIncidentResponse,
  ReadIncidentRequest,
  ReadIncidentResponse,
} from "../../../protocol/gen/reins/v1/incident_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { MAX_PART_BYTES, READ_WINDOW_BYTES } from "../../../protocol/incidents/limits.ts";
import { type CallStream, serveServerStream } from "../../../protocol/rpc/call-stream.ts";
import { after, onAbort } from "../../../util/async/lifetime.ts";
import { robotOffline } from "../../shared/robot-links.ts";

const ANSWER_MS = 10_000;
const MAX_CALLS = 64;
const MAX_ID_LENGTH = 64;

type Request = MessageInitShape<typeof LinkIncidentsResponseSchema>;
type Answer = ListIncidentsResponse | MarkIncidentResponse | ReadIncidentResponse;

interface OpenCall {
  answers: CallStream<Answer>;
  /** Bytes that the robot has sent and has not had credit for. */
  held: number;
}

/** One robot's link for its incidents, at the router. */
export class IncidentsLink {
  readonly #stream: CallStream<Request>;
  readonly #robot: string;
  readonly #calls = new Map<number, OpenCall>();
  readonly #limit = new CallLimit(MAX_CALLS, "calls about incidents are open already");
  #lastCall = 0;

  constructor(stream: CallStream<Request>, robot: string) {
    this.#stream = stream;
    this.#robot = robot;
    stream.send({});
  }

  list(session: Session): Promise<ListIncidentsResponse> {
    return this.#ask(session, { case: "list", value: {} }) as Promise<ListIncidentsResponse>;
  }

  mark(session: Session, note: string): Promise<MarkIncidentResponse> {
    return this.#ask(session, { case: "mark", value: { note } }) as Promise<MarkIncidentResponse>;
  }

  /** The robot gets credit for a part only once the caller has taken it. */
  async *read(
    session: Session,
    request: ReadIncidentRequest,
    signal: AbortSignal,
  ): AsyncIterable<ReadIncidentResponse> {
    if (request.id.length > MAX_ID_LENGTH)
      throw new ConnectError(
        `an incident's id has at most ${MAX_ID_LENGTH} characters`,
        Code.InvalidArgument,
      );
    const call = this.#nextCall();
    let taken = 0;
    for await (const answer of this.#open(call, session, { case: "read", value: request }, signal)) {
      const part = answer as ReadIncidentResponse;
      yield part;
      taken += part.data.length;
      const open = this.#calls.get(call);
      if (!open || taken < MAX_PART_BYTES) continue;
      this.#stream.send({ call, message: { case: "credit", value: taken } });
      open.held -= taken;
      taken = 0;
    }
  }

  receive({ call, message }: LinkIncidentsRequest): void {
    if (message.case === "part") this.#stream.send({ message: { case: "received", value: true } });
    const open = this.#calls.get(call);
    if (!open || !message.case) return;
    if (message.case === "end") {
      const { code, reason } = message.value;
      return open.answers.close(
        code === 0 ? undefined : new ConnectError(reason, code in Code ? code : Code.Unknown),
      );
    }
    if (message.case === "part") open.held += message.value.data.length;
    if (open.held > READ_WINDOW_BYTES)
      return open.answers.close(
        new ConnectError("the robot sent more than it had credit for", Code.Internal),
      );
    open.answers.send(message.value);
    if (message.case !== "part") open.answers.close();
  }

  async #ask(session: Session, message: Request["message"]): Promise<Answer> {
    const wait = new AbortController();
    const late = `the robot did not answer in ${ANSWER_MS / 1000} s`;
    after(ANSWER_MS, wait.signal, () => wait.abort(new ConnectError(late, Code.DeadlineExceeded)));
    try {
      for await (const answer of this.#open(this.#nextCall(), session, message, wait.signal)) return answer;
      throw new ConnectError("the robot gave no answer", Code.Internal);
    } finally {
      wait.abort();
    }
  }

  #nextCall(): number {
    this.#lastCall = (this.#lastCall + 1) >>> 0;
    return this.#lastCall;
  }

  #open(
    call: number,
    session: Session,
    message: Request["message"],
    signal: AbortSignal,
  ): AsyncIterable<Answer> {
    return serveServerStream<Answer>(signal, (answers) => {
      onAbort(answers.signal, this.#limit.take(holderOf(session)));
      this.#calls.set(call, { answers, held: 0 });
      const detach = onAbort(this.#stream.signal, () => answers.close(robotOffline(this.#robot)));
      onAbort(answers.signal, () => {
        detach();
        this.#calls.delete(call);
        if (message?.case === "read") this.#stream.send({ call, message: { case: "cancel", value: true } });
      });
      this.#stream.send({ call, sessionId: session.id, message });
    });
  }
}
