/** An invite lets one robot fetch its key, once. The hub holds only the hash of its secret. */
import { createHash, randomBytes, X509Certificate } from "node:crypto";
import { readdir, readFile, unlink } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { robotIdProblem } from "../../../protocol/rpc/headers.ts";
import { readText, saveText } from "../../../util/files.ts";
import { parseEntry } from "../fleet/mirrored-table.ts";
import type { Store, Table } from "../store/store.ts";
import { authorityCertificatePath } from "../tls/authority.ts";
import { hashKey, type KeyEntry } from "./auth-file.ts";

export const INVITE_MINUTES = 10;
const LIFETIME_MS = INVITE_MINUTES * 60_000;

const Invite = z.object({
  version: z.literal(1),
  robot: z.string(),
  expiresMs: z.number(),
  by: z.string().optional(),
});
export type Invite = z.infer<typeof Invite>;

type Place = Pick<Table, "get" | "all" | "put" | "remove">;

/** A hub's invites: in its state folder, where "reins invite" can write too, and in its Valkey if it has one. */
export class Invites {
  /** The state folder comes first, so that its invites work while Valkey is down. New ones go to the last. */
  readonly #places: Place[];

  constructor(stateDir: string, valkey?: Store) {
    const folder = inFolder(join(stateDir, "invites"));
    this.#places = valkey ? [folder, valkey.durable("invites")] : [folder];
  }

  async list(): Promise<Invite[]> {
    const tables = await Promise.all(this.#places.map((place) => place.all()));
    return tables.flatMap((table) => [...table.values()].flatMap((text) => liveInvite(text) ?? []));
  }

  /** It cancels the robot's earlier invite. */
  async create(robot: string, by?: string): Promise<Invite & { secret: string }> {
    await this.cancel(robot);
    const secret = randomBytes(16).toString("hex");
    const invite: Invite = { version: 1, robot, expiresMs: Date.now() + LIFETIME_MS, by };
    await this.#places.at(-1)?.put(hashKey(secret), JSON.stringify(invite), LIFETIME_MS);
    return { ...invite, secret };
  }

  /** Resolves with whether the robot had an invite. Expired invites are dropped too. */
  async cancel(robot: string): Promise<boolean> {
    let found = false;
    for (const place of this.#places) {
      for (const [hash, text] of await place.all()) {
        const invited = liveInvite(text)?.robot;
        if (invited === undefined || invited === robot) await place.remove(hash, text);
        found ||= invited === robot;
      }
    }
    return found;
  }

  /** Undefined for a secret that is wrong, used or expired. Of two callers, on any replicas, one gets the invite. */
  async redeem(secret: string): Promise<(Invite & { inStateFolder: boolean }) | undefined> {
    const hash = hashKey(secret);
    for (const place of this.#places) {
      const text = await place.get(hash);
      if (text === undefined || !(await place.remove(hash, text))) continue;
      const invite = liveInvite(text);
      return invite && { ...invite, inStateFolder: place === this.#places[0] };
    }
    return undefined;
  }
}

function liveInvite(text: string): Invite | undefined {
  const { data } = Invite.safeParse(parseEntry(text));
  // A clock that was set back must not lengthen it by much.
  const leftMs = (data?.expiresMs ?? 0) - Date.now();
  return leftMs > 0 && leftMs <= 2 * LIFETIME_MS ? data : undefined;
}

function inFolder(folder: string): Place {
  const pathOf = (hash: string): string => join(folder, `${hash}.json`);
  const get = (hash: string) => readFile(pathOf(hash), "utf8").catch(ifMissing(undefined));
  return {
    get,
    put: (hash, text) => saveText(pathOf(hash), text),
    remove: (hash) => unlink(pathOf(hash)).then(() => true, ifMissing(false)),
    async all() {
      const all = new Map<string, string>();
      for (const name of await readdir(folder).catch(ifMissing([]))) {
        const hash = name.replace(/\.json$/, "");
        const text = await get(hash);
        if (text !== undefined) all.set(hash, text);
      }
      return all;
    },
  };
}

function ifMissing<T>(value: T): (error: NodeJS.ErrnoException) => T {
  return (error) => {
    if (error.code === "ENOENT") return value;
    throw error;
  };
}

/** The keys that an invite replaces. Throws if the robot's id is the name of a key that is not that robot's alone. */
export function keysReplacedFor(robot: string, keys: KeyEntry[]): KeyEntry[] {
  const problem = robotIdProblem(robot);
  if (problem) throw new Error(problem);
  const named = keys.filter(({ name }) => name === robot);
  if (named.some(({ role, robots }) => role !== "robot" || robots?.join() !== robot))
    throw new Error(
      `the key named ${JSON.stringify(robot)} is not that robot's alone: remove it, or choose another id`,
    );
  return named;
}

export function fingerprintOf({ raw }: X509Certificate): string {
  return createHash("sha256").update(raw).digest("base64url");
}

/** The secret for the hub, and the fingerprint by which the robot knows the hub. A hub on plain HTTP has none. */
export function inviteCode(stateDir: string, url: string, secret: string): string {
  const authority = url.startsWith("https:") ? readText(authorityCertificatePath(stateDir)) : undefined;
  return authority ? `${secret}.${fingerprintOf(new X509Certificate(authority))}` : secret;
}

export function joinCommand(url: string, code: string): string {
  const quoted = /^[\w./:-]+$/.test(url) ? url : `'${url.replaceAll("'", "'\\''")}'`;
  return `reins join ${quoted} ${code}`;
}
