import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { CallLimit, holderOf } from "../../../protocol/access/call-limit.ts";
import type {
  Episode,
  EpisodesState,
  LinkEpisodesRequest,
  LinkEpisodesResponseSchema,
} from "../../../protocol/gen/reins/v1/episode_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { type CallStream, serveServerStream } from "../../../protocol/rpc/call-stream.ts";
import { type TypedReason, typedError } from "../../../protocol/rpc/error-reason.ts";
import { after, onAbort, unlessAborted, within } from "../../../util/async/lifetime.ts";
import { follow, Value } from "../../../util/async/value.ts";
import { robotOffline } from "../../shared/robot-links.ts";

/** Longer than the robot waits for its cameras. */
const ANSWER_MS = 15_000;
const MAX_CALLS = 64;

type Request = MessageInitShape<typeof LinkEpisodesResponseSchema>;

/** One robot's link for its episodes, at the router. */
export class EpisodesLink {
  readonly #stream: CallStream<Request>;
  readonly #life = new AbortController();
  readonly #state = new Value<EpisodesState | undefined>(undefined);
  readonly #calls = new Map<number, PromiseWithResolvers<Episode>>();
  readonly #limit = new CallLimit(MAX_CALLS, "calls about episodes are open already");
  #lastCall = 0;

  constructor(stream: CallStream<Request>, robot: string) {
    this.#stream = stream;
    onAbort(stream.signal, () => this.#life.abort(robotOffline(robot)));
    stream.send({});
  }

  async ask(session: Session, message: Request["message"]): Promise<Episode> {
    const release = this.#limit.take(holderOf(session));
    this.#lastCall = (this.#lastCall + 1) >>> 0;
    const [call, answer, wait] = [
      this.#lastCall,
      Promise.withResolvers<Episode>(),
      within(this.#life.signal),
    ];
    const late = `the robot did not answer in ${ANSWER_MS / 1000} s, and may still do it`;
    after(ANSWER_MS, wait.signal, () => wait.abort(new ConnectError(late, Code.DeadlineExceeded)));
    this.#calls.set(call, answer);
    this.#stream.send({ call, sessionId: session.id, message });
    try {
      return await unlessAborted(answer.promise, wait.signal);
    } finally {
      wait.abort();
      this.#calls.delete(call);
      release();
    }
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
    if (message.case === "episode") this.#calls.get(call)?.resolve(message.value);
    if (message.case !== "refusal") return;
    const { code, message: text, reason } = message.value;
    const typed = reason ? ({ reason } as TypedReason) : undefined;
    this.#calls.get(call)?.reject(typedError(text, code in Code ? code : Code.Unknown, typed));
  }
}
