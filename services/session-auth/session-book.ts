import { create, fromJsonString, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { randomSecret } from "../../lib/access/secrets.ts";
import { type Session, SessionSchema } from "../../lib/gen/reins/v1/session_pb.ts";
import type { Store, Table } from "../../lib/store/store.ts";

const SESSION_LIFETIME_MS = 24 * 3600_000;

/** The sessions that have been given out, and those ended early. Both are kept until they would expire. */
export class SessionBook {
  readonly #live: Table;
  readonly #ended: Table;

  constructor(store: Store) {
    this.#live = store.durable("sessions");
    this.#ended = store.durable("ended-sessions");
  }

  async open(grant: Omit<MessageInitShape<typeof SessionSchema>, "$typeName">): Promise<Session> {
    const expireTime = timestampFromMs(Date.now() + SESSION_LIFETIME_MS);
    const session = create(SessionSchema, { ...grant, id: randomSecret(12), expireTime });
    await this.#live.put(session.id, toJsonString(SessionSchema, session), SESSION_LIFETIME_MS);
    return session;
  }

  async find(id: string): Promise<Session | undefined> {
    const text = await this.#live.get(id);
    return text === undefined ? undefined : parse(text);
  }

  async end(session: Session): Promise<void> {
    const text = toJsonString(SessionSchema, session);
    const leftMs = session.expireTime ? timestampMs(session.expireTime) - Date.now() : SESSION_LIFETIME_MS;
    await this.#ended.put(session.id, text, Math.max(leftMs, 1));
    await this.#live.remove(session.id, text);
  }

  async live(): Promise<Session[]> {
    return [...(await this.#live.all()).values()].map(parse);
  }

  /** The ended sessions that are not among the known ids. */
  async endedExcept(known: ReadonlySet<string>): Promise<Session[]> {
    return [...(await this.#ended.all())].filter(([id]) => !known.has(id)).map(([, text]) => parse(text));
  }
}

function parse(text: string): Session {
  return fromJsonString(SessionSchema, text, { ignoreUnknownFields: true });
}
