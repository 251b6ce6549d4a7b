import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { holderOf } from "../../../protocol/access/call-limit.ts";
import type {
  Episode,
  EpisodesState,
  LinkEpisodesRequest,
  LinkEpisodesResponseSchema,
} from "../../../protocol/gen/reins/v1/episode_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { type CallStream, serveServerStream } from "../../../protocol/rpc/call-stream.ts";
import { type TypedReason, typedError } from "../../../protocol/rpc/error-reason.ts";
import { PendingRequests } from "../../../protocol/rpc/pending-requests.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { follow, Value } from "../../../util/async/value.ts";
import { robotOffline } from "../../shared/robot-links.ts";

/** Longer than the robot waits for its cameras. */
const ANSWER_MS = 15_000;

type Request = MessageInitShape<typeof LinkEpisodesResponseSchema>;
type Answer = Extract<LinkEpisodesRequest["message"], { case: "episode" | "refusal" }>;

/** One robot's link for its episodes, at the router. */
export class EpisodesLink {
  readonly #stream: CallStream<Request>;
  readonly #life = new AbortController();
  readonly #state = new Value<EpisodesState | undefined>(undefined);
  readonly #requests = new PendingRequests<Answer>(this.#life.signal);

  constructor(stream: CallStream<Request>, robot: string) {
    this.#stream = stream;
    onAbort(stream.signal, () => this.#life.abort(robotOffline(robot)));
    stream.send({});
  }

  async ask(session: Session, message: Request["message"]): Promise<Episode> {
    const send = (call: number): void => this.#stream.send({ call, sessionId: session.id, message });
    const answer = await this.#requests
      .ask(send, ANSWER_MS, holderOf(session))
      .catch((error: ConnectError) => {
        this.#life.signal.throwIfAborted();
        if (error.code === Code.ResourceExhausted) throw error;
        throw new ConnectError(`${error.rawMessage}, so the outcome is unknown`, error.code);
      });
    if (answer.case === "episode") return answer.value;
    const { code, message: text, reason } = answer.value;
    throw typedError(
      text,
      code in Code ? code : Code.Unknown,
      reason ? ({ reason } as TypedReason) : undefined,
    );
  }

  /** It ends with the link, so that nobody goes on showing a state that the robot no longer confirms. */
  watch(signal: AbortSignal): AsyncIterable<{ state: EpisodesState }> {
    return serveServerStream(signal, (watcher) => {
      const link = this.#life.signal;
      onAbort(
        watcher.signal,
        onAbort(link, () => watcher.close(link.reason)),
      );
      follow(this.#state, watcher.signal, (state) => state && watcher.send({ state }));
    });
  }

  receive({ call, message }: LinkEpisodesRequest): void {
    if (message.case === "state") this.#state.set(message.value);
    else if (message.case) this.#requests.answer(call, message);
  }
}
