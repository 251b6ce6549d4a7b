import { timestampMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { AuthService } from "../../../protocol/gen/reins/v1/auth_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { after, every, onAbort } from "../../../util/async/lifetime.ts";
import { follow, until } from "../../../util/async/value.ts";
import { KEY_PREFIX } from "../../shared/access/auth-file.ts";
import { type EndedSessions, followEndedSessions, mayStillStop } from "../../shared/access/ended-sessions.ts";
import type { ServiceContext } from "../../shared/service.ts";

const AUTH_TIMEOUT_MS = 3000;
const MAX_TIMER_MS = 2 ** 31 - 1;
/** A timer does not follow a wall clock that is set forward, so expiry is also checked at this interval. */
const EXPIRY_CHECK_MS = 1000;

/** Tells whose a token or a key is, and whether that session still stands. */
export class Sessions {
  readonly #context: ServiceContext;
  readonly #ended: EndedSessions;
  /** The session that stands for each bare key in use, by the key's id. */
  readonly #ofKeys = new Map<string, Promise<Session>>();

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#ended = followEndedSessions(context);
    follow(context.keyring.ids, context.signal, (ids) => {
      for (const id of this.#ofKeys.keys()) if (!ids.has(id)) this.#ofKeys.delete(id);
    });
  }

  /** Needs no other service, so that a stop never waits for one. A session that has just expired may still stop. */
  async identify(credential: string, forStop: boolean): Promise<Session | undefined> {
    const session = await this.#read(credential, forStop);
    if (!session) return undefined;
    const judged = forStop && mayStillStop(session) ? { ...session, expireTime: undefined } : session;
    return this.endOf(judged) ? undefined : session;
  }

  /** Asks session-auth what it must: a session of its own for a bare key, and the list of ended ones. */
  async confirm(credential: string, identified: Session, source: string): Promise<Session> {
    if (!this.#ended.revision.get()) {
      await until(this.#ended.revision, Boolean, AbortSignal.timeout(AUTH_TIMEOUT_MS)).catch(() => {
        throw new ConnectError("the hub's session-auth service does not answer", Code.Unavailable);
      });
    }
    if (!credential.startsWith(KEY_PREFIX)) return identified;
    const earlier = this.#ofKeys.get(identified.id);
    if (earlier && !this.endOf(await earlier)) return earlier;
    const newer = this.#ofKeys.get(identified.id);
    if (newer && newer !== earlier) return newer;
    const session = this.#signIn(credential, source);
    this.#ofKeys.set(identified.id, session);
    session.catch(() => this.#ofKeys.delete(identified.id));
    return session;
  }

  /** The error for a session that is no longer valid. */
  endOf(session: Session): ConnectError | undefined {
    if (this.#context.keyring.backs(session) && !this.#ended.has(session.id)) return undefined;
    return sessionEnded();
  }

  /** Aborts the call when its session expires. */
  endAtExpiry({ expireTime }: Session, call: AbortController): void {
    if (!expireTime) return;
    const leftMs = Math.min(timestampMs(expireTime) - Date.now(), MAX_TIMER_MS);
    after(Math.max(leftMs, 0), call.signal, () => call.abort(sessionEnded()));
  }

  /** Calls the listener whenever a session may have ended. */
  onChange(listener: () => void): void {
    const { keyring, signal } = this.#context;
    onAbort(signal, keyring.ids.subscribe(listener));
    onAbort(signal, this.#ended.revision.subscribe(listener));
    every(EXPIRY_CHECK_MS, signal, listener);
  }

  /** A key that is in memory costs no wait. Any other may have been made on another replica a moment ago. */
  async #read(credential: string, forStop: boolean): Promise<Session | undefined> {
    const { keyring, tokens } = this.#context;
    const isKey = credential.startsWith(KEY_PREFIX);
    const session = isKey ? keyring.find(credential) : await tokens.readSession(credential);
    if (!isKey && session?.origin.case !== "keyId") return session;
    // Until Valkey has answered, a key of the auth file may be one that an admin has removed. It may only stop.
    if (session && keyring.keyOf(session) && (forStop || keyring.complete)) return session;
    await keyring.catchUp();
    return isKey ? keyring.find(credential) : session;
  }

  async #signIn(key: string, source: string): Promise<Session> {
    const auth = this.#context.peers.client(AuthService, { robot: "", source });
    const { session } = await auth.authenticate({ key }, { timeoutMs: AUTH_TIMEOUT_MS });
    if (!session) throw new ConnectError("session-auth does not know this key yet", Code.Unavailable);
    return session;
  }
}

function sessionEnded(): ConnectError {
  return new ConnectError("the session has ended: sign in again", Code.Unauthenticated);
}
