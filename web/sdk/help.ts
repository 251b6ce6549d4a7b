import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import { HelpCause, HelpState, type HelpRequest as Message } from "../../protocol/gen/reins/v1/help_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { type HelpCauseName, lowerName } from "../../protocol/help.ts";
import { redial } from "../../protocol/rpc/redial.ts";
import { after, within } from "../../util/async/lifetime.ts";
import { type ReadonlyValue, Value } from "../../util/async/value.ts";
import { REDIAL_MS } from "./context.ts";

export { MAX_HELP_TEXT } from "../../protocol/help.ts";

const CALL_TIMEOUT_MS = 5000;
/** The hub sends a message every 2 s. */
const SILENCE_MS = 7000;

export interface HelpRequest {
  id: string;
  robot: string;
  cause: HelpCauseName;
  reason: string;
  state: "waiting" | "claimed" | "resolved" | "withdrawn";
  openedAt: Date;
  updatedAt: Date;
  /** Who has claimed it, or who resolved it. */
  operator: string;
  /** This session is that operator. */
  mine: boolean;
  note: string;
}

export interface HelpQueue {
  /** The open requests, oldest first. */
  requests: HelpRequest[];
  /** With "stale" the hub or its store does not answer, and the requests are as last heard. "ended" is final. */
  state: "connecting" | "live" | "stale" | "ended";
}

type Target = Pick<HelpRequest, "robot" | "id">;

/** The help requests of the robots that the session may reach. */
export interface Help {
  /** Follows the queue until the signal aborts, through any restart of the hub. */
  watch(signal: AbortSignal): ReadonlyValue<HelpQueue>;
  list(options?: { includeClosed?: boolean }): Promise<HelpRequest[]>;
  /** These three reject with the typed reason "help_claimed" if it is someone else's, and "help_closed" if it is over. */
  claim(request: Target): Promise<HelpRequest>;
  release(request: Target): Promise<HelpRequest>;
  resolve(request: Target, note?: string): Promise<HelpRequest>;
}

export function openHelp(transport: Transport, sessionId: string): Help {
  const signalling = createClient(SignallingService, transport);
  const options = { timeoutMs: CALL_TIMEOUT_MS };
  const read = (message: Message): HelpRequest => ({
    id: message.id,
    robot: message.robot,
    cause: lowerName(HelpCause, message.cause),
    reason: message.reason,
    state: lowerName(HelpState, message.state),
    openedAt: message.openTime ? timestampDate(message.openTime) : new Date(0),
    updatedAt: message.updateTime ? timestampDate(message.updateTime) : new Date(0),
    operator: message.operator,
    mine: message.operatorSessionId === sessionId,
    note: message.note,
  });
  const answer = ({ request }: { request?: Message }): HelpRequest => read(request as Message);

  async function follow(queue: Value<HelpQueue>, signal: AbortSignal): Promise<void> {
    const call = within(signal);
    let silence: AbortController | undefined;
    const heard = (): void => {
      silence?.abort();
      silence = within(call.signal);
      after(SILENCE_MS, silence.signal, () => call.abort(new ConnectError("silence", Code.Unavailable)));
    };
    const open = new Map<string, HelpRequest>();
    heard();
    try {
      for await (const { requests, closed, incomplete } of signalling.watchHelp(
        {},
        { signal: call.signal },
      )) {
        heard();
        for (const id of closed) open.delete(id);
        for (const request of requests) open.set(request.id, read(request));
        if (incomplete) {
          if (queue.get().state !== "stale") queue.set({ ...queue.get(), state: "stale" });
        } else if (queue.get().state !== "live" || requests.length + closed.length > 0) {
          const oldestFirst = [...open.values()].sort((a, b) => +a.openedAt - +b.openedAt);
          queue.set({ requests: oldestFirst, state: "live" });
        }
      }
    } finally {
      call.abort();
    }
  }

  return {
    watch(signal) {
      const queue = new Value<HelpQueue>({ requests: [], state: "connecting" });
      const onDrop = (): void => {
        if (queue.get().state !== "stale") queue.set({ ...queue.get(), state: "stale" });
      };
      void redial({ signal, delayMs: REDIAL_MS, onDrop }, () => follow(queue, signal))
        .catch(() => {})
        .then(() => queue.set({ requests: [], state: "ended" }));
      return queue;
    },
    list: async (request = {}) => (await signalling.listHelp(request, options)).requests.map(read),
    claim: ({ robot, id }) => signalling.claimHelp({ robot, id }, options).then(answer),
    release: ({ robot, id }) => signalling.releaseHelp({ robot, id }, options).then(answer),
    resolve: ({ robot, id }, note) => signalling.resolveHelp({ robot, id, note }, options).then(answer),
  };
}
