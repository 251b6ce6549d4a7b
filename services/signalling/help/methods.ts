import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import { CallLimit, holderOf } from "../../../protocol/access/call-limit.ts";
import type { HelpRequest, WatchHelpResponseSchema } from "../../../protocol/gen/reins/v1/help_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import type { SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { helpText, MAX_HELP_TEXT } from "../../../protocol/help.ts";
import { type CallStream, serveServerStream } from "../../../protocol/rpc/call-stream.ts";
import { robotIdProblem } from "../../../protocol/rpc/headers.ts";
import { after, every, onAbort } from "../../../util/async/lifetime.ts";
import { mayReach } from "../../shared/access/reach.ts";
import { signedInCaller } from "../../shared/caller.ts";
import type { ServiceContext } from "../../shared/service.ts";
import { hasPin, pinIdOf } from "../listings.ts";
import { claim, release, resolve } from "./claims.ts";
import type { HelpStore } from "./help-store.ts";
import { isOpen, type RecordDraft, type StoredRequest, toMessage } from "./record.ts";

const MAX_WATCHERS = 2000;
const KEEPALIVE_MS = 2000;
/** Changes that come this close together go out as one message. */
const BATCH_MS = 100;

type Methods = Pick<
  ServiceImpl<typeof SignallingService>,
  "listHelp" | "watchHelp" | "claimHelp" | "releaseHelp" | "resolveHelp"
>;
type Found = { robot: string; request: StoredRequest };

/** The operators' side of the help queue. Any replica serves any robot, online or not. */
export function helpMethods(
  { knownRobots, bans }: Pick<ServiceContext, "knownRobots" | "bans">,
  store: HelpStore,
): Methods {
  const watchers = new CallLimit(MAX_WATCHERS, "calls watch the help queue already");

  function maySee(session: Session, robot: string): boolean {
    const pinId = pinIdOf(session);
    return mayReach(session, robot) && (!pinId || hasPin(pinId, knownRobots.record(robot)?.pinId));
  }

  function visible(session: Session, include: (request: StoredRequest) => boolean): Found[] {
    return store
      .robots()
      .filter((robot) => maySee(session, robot))
      .flatMap((robot) =>
        store
          .get(robot)
          .requests.filter(include)
          .map((request) => ({ robot, request })),
      );
  }

  async function act(
    robot: string,
    call: HandlerContext,
    action: (draft: RecordDraft, session: Session) => StoredRequest,
  ): Promise<{ request: HelpRequest }> {
    const { session } = signedInCaller(call);
    const problem = robotIdProblem(robot);
    if (problem) throw new ConnectError(problem, Code.InvalidArgument);
    if (!maySee(session, robot))
      throw new ConnectError(`the caller may not reach robot "${robot}"`, Code.PermissionDenied);
    const banned = bans.refusal(session, robot);
    if (banned) throw banned;
    return { request: toMessage(robot, await store.update(robot, (draft) => action(draft, session))) };
  }

  function watch(
    session: Session,
    stream: CallStream<MessageInitShape<typeof WatchHelpResponseSchema>>,
  ): void {
    const { signal } = stream;
    onAbort(signal, watchers.take(holderOf(session)));
    let sent = new Map<string, string>();
    let due = false;
    const send = (evenIfSame: boolean): void => {
      due = false;
      // A slow caller is passed over, and later gets the difference.
      if (stream.waiting > 0) return;
      const open = visible(session, isOpen);
      const now = new Map(open.map(({ request }) => [request.id, `${request.state} ${request.updatedMs}`]));
      const requests = messagesOf(open.filter(({ request: { id } }) => sent.get(id) !== now.get(id)));
      const closed = [...sent.keys()].filter((id) => !now.has(id));
      sent = now;
      if (evenIfSame || requests.length + closed.length > 0)
        stream.send({ requests, closed, incomplete: !store.current });
    };
    const sendSoon = (): void => {
      if (!due) after(BATCH_MS, signal, () => send(false));
      due = true;
    };
    void store.refresh().then(() => {
      send(true);
      every(KEEPALIVE_MS, signal, () => send(true));
      onAbort(signal, store.changes.subscribe(sendSoon));
    });
  }

  return {
    async listHelp({ includeClosed }, call) {
      if (!(await store.refresh())) throw new ConnectError("the hub cannot read its store", Code.Unavailable);
      const found = visible(signedInCaller(call).session, (request) => includeClosed || isOpen(request));
      return { requests: messagesOf(found) };
    },
    watchHelp: (_request, call) =>
      serveServerStream(call.signal, (stream) => watch(signedInCaller(call).session, stream)),
    claimHelp: ({ robot, id }, call) => act(robot, call, (draft, session) => claim(draft, id, session)),
    releaseHelp: ({ robot, id }, call) => act(robot, call, (draft, session) => release(draft, id, session)),
    resolveHelp({ robot, id, note }, call) {
      if (note.length > MAX_HELP_TEXT)
        throw new ConnectError(`a note has at most ${MAX_HELP_TEXT} characters`, Code.InvalidArgument);
      return act(robot, call, (draft, session) => resolve(draft, id, session, helpText(note)));
    },
  };
}

function messagesOf(found: Found[]): HelpRequest[] {
  return found
    .sort((a, b) => a.request.openedMs - b.request.openedMs)
    .map(({ robot, request }) => toMessage(robot, request));
}
