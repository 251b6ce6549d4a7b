import { setImmediate } from "node:timers/promises";
import { create, fromJsonString, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { randomSecret } from "../../protocol/access/secrets.ts";
import { RateLimits } from "../../protocol/channels/rate-limit.ts";
import { type Session, SessionSchema } from "../../protocol/gen/reins/v1/session_pb.ts";
import { monotonicMs } from "../../util/clock.ts";
import type { ServiceContext } from "../shared/service.ts";
import type { Table } from "../shared/store/store.ts";
import { DisplayNames } from "./display-names.ts";

const SESSION_LIFETIME_MS = 24 * 3600_000;
/** For one key or PIN, since each session is stored. */
const SIGN_INS = { atOnce: 2000, hz: 5 };
/** How long an ended session stays in the short list that is polled. */
const RECENT_MS = 10_000;
/** A poller reads the whole list this often, to forget the sessions that have expired. */
const FULL_READ_MS = 3600_000;
const PARSED_IN_A_TURN = 500;

/** The sessions that have been given out, and those ended early. Both are kept until they would expire. */
export class SessionStore {
  readonly #live: Table;
  readonly #ended: Table;
  readonly #recentlyEnded: Table;
  readonly #names: DisplayNames;
  readonly #rates = new RateLimits<string | undefined>();

  constructor(context: Pick<ServiceContext, "keyring" | "store">) {
    const { store } = context;
    this.#names = new DisplayNames(context);
    this.#recentlyEnded = store.volatile("recently-ended-sessions");
    this.#live = store.durable("sessions", recoverSession);
    this.#ended = store.durable("ended-sessions", recoverSession);
  }

  /** The session ends no later than the grant's own `expireTime`. */
  async open(grant: Omit<MessageInitShape<typeof SessionSchema>, "$typeName">): Promise<Session> {
    const rate = this.#rates.of(grant.origin?.value);
    if (!rate.take(SIGN_INS.hz, monotonicMs(), (1000 * SIGN_INS.atOnce) / SIGN_INS.hz)) {
      throw new ConnectError(
        `this key or PIN signs in more than ${SIGN_INS.hz} times a second: keep its token and use that again`,
        Code.ResourceExhausted,
      );
    }
    const session = create(SessionSchema, { ...grant, id: randomSecret(12) });
    const grantEndMs = session.expireTime ? timestampMs(session.expireTime) : Number.POSITIVE_INFINITY;
    session.expireTime = timestampFromMs(Math.min(Date.now() + SESSION_LIFETIME_MS, grantEndMs));
    const save = (): Promise<void> =>
      this.#live.put(session.id, toJsonString(SessionSchema, session), SESSION_LIFETIME_MS);
    await (session.origin.case === "keyId"
      ? save()
      : this.#names.assign(session, this.#live, SESSION_LIFETIME_MS, save));
    return session;
  }

  async find(id: string): Promise<Session | undefined> {
    const text = await this.#live.get(id);
    return text === undefined ? undefined : parse(text);
  }

  async end(session: Session): Promise<void> {
    const text = toJsonString(SessionSchema, session);
    const leftMs = session.expireTime ? timestampMs(session.expireTime) - Date.now() : SESSION_LIFETIME_MS;
    await this.#recentlyEnded.put(session.id, text, RECENT_MS);
    await this.#ended.put(session.id, text, Math.max(leftMs, 1));
    await this.#live.remove(session.id, text);
  }

  async live(): Promise<Session[]> {
    return parseAll([...(await this.#live.all()).values()]);
  }

  /**
   * Returns a function that gives every ended session at first, and after that the new ones. It reads only
   * the short list of recent ones, so its cost does not grow with history, unless it has not been called for a while.
   */
  endedPoller(): () => Promise<Session[]> {
    let known = new Set<string>();
    let polledMs = Number.NEGATIVE_INFINITY;
    let fullReadMs = Number.NEGATIVE_INFINITY;
    return async () => {
      const nowMs = Date.now();
      const full = Math.abs(nowMs - polledMs) > RECENT_MS / 2 || nowMs - fullReadMs > FULL_READ_MS;
      const ended = await (full ? this.#ended : this.#recentlyEnded).all();
      const unseen = [...ended].filter(([id]) => !known.has(id));
      if (full) {
        known = new Set(ended.keys());
        fullReadMs = nowMs;
      } else for (const [id] of unseen) known.add(id);
      polledMs = nowMs;
      return parseAll(unseen.map(([, text]) => text));
    };
  }

  /** Drops what has expired. */
  async sweep(): Promise<void> {
    this.#rates.sweep(monotonicMs());
    await this.#names.sweep();
    await this.#live.all();
  }
}

/** The file's name is the session's id, which is enough to end a live session and to keep an ended one out. */
function recoverSession(id: string, writtenMs: number): { value: string; expires: number } {
  const expires = Math.ceil(writtenMs) + SESSION_LIFETIME_MS;
  const session = create(SessionSchema, { id, name: "(record lost)", expireTime: timestampFromMs(expires) });
  return { value: toJsonString(SessionSchema, session), expires };
}

/** A day's sessions can be many, and a stop that passes through this process must not wait for them. */
async function parseAll(texts: string[]): Promise<Session[]> {
  const sessions: Session[] = [];
  for (const text of texts) if (sessions.push(parse(text)) % PARSED_IN_A_TURN === 0) await setImmediate();
  return sessions;
}

function parse(text: string): Session {
  return fromJsonString(SessionSchema, text, { ignoreUnknownFields: true });
}
