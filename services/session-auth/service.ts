import { Code, ConnectError } from "@connectrpc/connect";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import { every, pause, within } from "../../util/async/lifetime.ts";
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
/** A day of ended sessions can be more than one message holds. */
const PAGE_SESSIONS = 1000;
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
      const live = caller.role === Role.ADMIN ? await sessions.live() : [await sessions.find(caller.id)];
      return {
        sessions: live
          .filter((session) => session !== undefined)
          .filter((session) => mayManage(caller, session) && context.keyring.backs(session)),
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

    async *watchEnded(_request, { signal }) {
      const newlyEnded = sessions.endedPoller();
      for (let first = true; !signal.aborted; first = false) {
        const endedBefore = endings.get();
        const ended = await newlyEnded();
        for (let start = 0; start < ended.length; start += PAGE_SESSIONS)
          yield { sessions: ended.slice(start, start + PAGE_SESSIONS), more: true };
        if (first || ended.length > 0) yield { more: false };
        const wait = within(signal);
        follow(endings, wait.signal, (count) => count !== endedBefore && wait.abort());
        await pause(ENDED_POLL_MS, wait.signal);
        wait.abort();
      }
    },
  };
};

/** Everyone may list and end their own session, and an admin those that reach no robot beyond its own. */
function mayManage(caller: Session, session: Session): boolean {
  return caller.id === session.id || (caller.role === Role.ADMIN && reachesAll(caller, session.robots));
}
