import { Code, type ConnectError } from "@connectrpc/connect";
import { z } from "zod";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { typedError } from "../../../protocol/rpc/error-reason.ts";
import { parseEntry } from "../fleet/mirrored-table.ts";
import { PolledTable } from "../store/polled-table.ts";
import type { Store } from "../store/store.ts";
import { hashKey } from "./auth-file.ts";

const StoredBan = z.object({ robot: z.string(), name: z.string(), by: z.string(), expiresMs: z.number() });
export type Ban = z.infer<typeof StoredBan> & { id: string };

/** Whom a ban keeps off: the session's key or person, since they could sign in again. Everyone shares a PIN. */
export function holderIdOf({ id, origin }: Session): string {
  return origin.case === "keyId" || origin.case === "userId" ? origin.value : id;
}

/** Who is kept off which robot. Signalling enforces it on every admission. */
export class Bans extends PolledTable {
  constructor(store: Store, signal: AbortSignal) {
    super(store, "bans", signal);
  }

  /** `subject` is a session's id, or what `holderIdOf` gives. */
  async add(subject: string, ban: Omit<Ban, "id">): Promise<Ban> {
    const id = banId(ban.robot, subject);
    await this.put(id, JSON.stringify(ban), Math.max(1, ban.expiresMs - Date.now()));
    return { ...ban, id };
  }

  async list(): Promise<Ban[]> {
    return [...(await this.all())].flatMap(([id, text]) => liveBan(id, text) ?? []);
  }

  async lift(id: string): Promise<void> {
    const text = (await this.all()).get(id);
    if (text !== undefined) await this.remove(id, text);
  }

  /** From memory: the error for a session that is kept off the robot. */
  refusal(session: Session, robot: string): ConnectError | undefined {
    const entries = this.entries.get();
    if (!entries?.size) return undefined;
    const ids = [session.id, holderIdOf(session)].map((subject) => banId(robot, subject));
    const [ban] = ids.flatMap((id) => liveBan(id, entries.get(id)) ?? []);
    if (!ban) return undefined;
    const minutes = Math.ceil((ban.expiresMs - Date.now()) / 60_000);
    const left = minutes < 120 ? `${minutes} min` : `${Math.ceil(minutes / 60)} h`;
    return typedError(`${ban.by} has put you off robot "${robot}", for ${left} more`, Code.PermissionDenied, {
      reason: "banned",
      subject: robot,
    });
  }
}

function banId(robot: string, subject: string): string {
  return hashKey(`${robot} ${subject}`).slice(0, 24);
}

function liveBan(id: string, text: string | undefined): Ban | undefined {
  const { data } = StoredBan.safeParse(parseEntry(text));
  return data && data.expiresMs > Date.now() ? { ...data, id } : undefined;
}
