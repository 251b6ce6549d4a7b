import { Code, ConnectError } from "@connectrpc/connect";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import { serveServerStream } from "../../protocol/rpc/call-stream.ts";
import { every } from "../../util/async/lifetime.ts";
import { follow, Value } from "../../util/async/value.ts";
import { reachesAll } from "../shared/access/reach.ts";
import { callerOf, signedInCaller } from "../shared/caller.ts";
import type { Service } from "../shared/service.ts";
import { auditPage } from "./admin/audit-pages.ts";
import { auditSources } from "./admin/audit-sources.ts";
import { banMethods } from "./admin/bans.ts";
import { inviteMethods } from "./admin/invites.ts";
import { KeyEditor } from "./admin/key-editor.ts";
import { keyMethods } from "./admin/keys.ts";
import { singleSignOnMethods } from "./oidc/single-sign-on.ts";
import { SessionStore } from "./session-store.ts";
import { sessionFacts, signIn } from "./sign-in.ts";

/** How soon a session that another replica ended is seen here. */
const ENDED_POLL_MS = 500;
const SWEEP_MS = 3600_000;

export const authService: Service<"session-auth"> = (context) => {
  const sessions = new SessionStore(context);
  const keys = new KeyEditor(context);
  const endings = new Value(0);
  every(SWEEP_MS, context.signal, () => void sessions.sweep().catch(() => {}));

  return {
    authenticate: (request, call) => signIn(context, sessions, request, callerOf(call).source),

    ...singleSignOnMethods(context, sessions),
    ...keyMethods(context, keys),
    ...inviteMethods(context, keys),
    ...banMethods(context, sessions),
    listAuditEntries: (request, call) =>
      auditPage(auditSources(context), signedInCaller(call).session, request),

    async listSessions(_request, call) {
      const { session: caller } = signedInCaller(call);
      const live = await sessions.live();
      return {
        sessions: live.filter((session) => mayManage(caller, session) && context.keyring.backs(session)),
      };
    },

    async endSession({ sessionId }, call) {
      const { session: caller } = signedInCaller(call);
      const session = sessionId ? await sessions.find(sessionId) : caller;
      if (!session || !mayManage(caller, session)) {
        throw new ConnectError("there is no such session among those that the caller may end", Code.NotFound);
      }
      await sessions.end(session);
      context.audit("session_end", { ...sessionFacts(session), by: caller.name });
      endings.set(endings.get() + 1);
      return { keyName: context.keyring.keyOf(session)?.name };
    },

    watchEnded: (_request, call) =>
      serveServerStream(call.signal, (stream) => {
        const newlyEnded = sessions.endedPoller();
        let first = true;
        const report = async (): Promise<void> => {
          const ended = await newlyEnded();
          if (first || ended.length > 0) stream.send({ sessions: ended });
          first = false;
        };
        const poll = (): void => void report().catch(stream.close);
        follow(endings, stream.signal, poll);
        every(ENDED_POLL_MS, stream.signal, poll);
      }),
  };
};

/** Everyone may list and end their own session, and an admin those that reach no robot beyond its own. */
function mayManage(caller: Session, session: Session): boolean {
  return caller.id === session.id || (caller.role === Role.ADMIN && reachesAll(caller, session.robots));
}
