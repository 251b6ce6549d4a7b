import type { MessageInitShape } from "@bufbuild/protobuf";
import { durationMs, timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import type { CreateKeyRequest, KeySchema } from "../../../protocol/gen/reins/v1/admin_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { ROLES, roleName } from "../../../protocol/permit/gate.ts";
import { hasExpired, type KeyEntry, keyIdOf, makeKey, nameTaken } from "../../shared/access/auth-file.ts";
import { reachesAll } from "../../shared/access/reach.ts";
import type { ServiceContext } from "../../shared/service.ts";
import type { KeyEditor } from "./key-editor.ts";
import { adminOf, checkArgument, type Methods } from "./methods.ts";

/** Every process of a hub holds all keys, and reads them again on each change. */
const MAX_KEYS = 2000;
const MAX_LIFETIME_MS = 100 * 365 * 24 * 3600_000;

export function keyMethods(
  { keyring }: ServiceContext,
  keys: KeyEditor,
): Methods<"listKeys" | "createKey" | "removeKey"> {
  return {
    async listKeys(_request, call) {
      const { admin } = adminOf(call);
      const visible = (await keys.list()).filter(({ robots }) => reachesAll(admin, robots));
      const staying = new Set(keyring.stored && keyring.file.get()?.keys.map(({ sha256 }) => sha256));
      return {
        keys: visible
          .sort((a, b) => a.name.localeCompare(b.name))
          .map((key) => ({ ...keyMessage(key), staysInFile: staying.has(key.sha256) })),
      };
    },

    async createKey(request, call) {
      const { admin, author } = adminOf(call);
      const { secret, entry } = checkArgument(() => requestedKey(request));
      await keyring.catchUp();
      checkGrant(admin, keyring.keyOf(admin)?.expires, entry);
      await keys.change(author, (present) => {
        if (present.some(({ name }) => name === entry.name))
          throw new ConnectError(nameTaken(entry.name), Code.AlreadyExists);
        checkRoom(present);
        return { add: entry };
      });
      return { secret, key: keyMessage(entry) };
    },

    async removeKey({ name }, call) {
      const { admin, author } = adminOf(call);
      await keys.change(author, (present) => {
        const remove = present.filter((key) => key.name === name && reachesAll(admin, key.robots));
        if (remove.length > 0) return { remove };
        throw new ConnectError("there is no such key among those that the caller may remove", Code.NotFound);
      });
      return {};
    },
  };
}

function requestedKey({ name, role, robots, scopes, maxSpeed, lifetime }: CreateKeyRequest) {
  const lifetimeMs = lifetime && durationMs(lifetime);
  if (lifetimeMs !== undefined && !(lifetimeMs > 0 && lifetimeMs <= MAX_LIFETIME_MS))
    throw new Error("a key's lifetime is over 0 and at most 100 years");
  return makeKey({
    name,
    role: roleName(role) as KeyEntry["role"],
    robots: robots.length > 0 ? [...new Set(robots)] : undefined,
    scopes: scopes.length > 0 ? scopes : undefined,
    max_speed: maxSpeed,
    expires: lifetimeMs === undefined ? undefined : new Date(Date.now() + lifetimeMs).toISOString(),
  });
}

export function checkRoom(present: KeyEntry[]): void {
  if (present.length >= MAX_KEYS)
    throw new ConnectError(`the hub has ${MAX_KEYS} keys already: remove some`, Code.ResourceExhausted);
}

/** Throws if the key would have more than the admin has. An admin has every role and scope on its robots. */
export function checkGrant(
  admin: Session,
  adminExpires: string | undefined,
  { role, robots, max_speed, expires }: Pick<KeyEntry, "role" | "robots" | "max_speed" | "expires">,
): void {
  const refuse = (why: string): never => {
    throw new ConnectError(`an admin cannot grant more than it has: ${why}`, Code.PermissionDenied);
  };
  if (!reachesAll(admin, robots)) refuse(`name robots among ${admin.robots.join(", ")}`);
  const drives = role === "driver" || role === "admin";
  if (drives && admin.maxSpeed !== undefined && !(max_speed !== undefined && max_speed <= admin.maxSpeed))
    refuse(`the key needs a speed limit of ${admin.maxSpeed} m/s or less`);
  if (adminExpires && !(expires && Date.parse(expires) <= Date.parse(adminExpires)))
    refuse(`the key must expire by ${adminExpires}, as the caller's does`);
}

function keyMessage(key: KeyEntry): MessageInitShape<typeof KeySchema> {
  const { name, role, robots, scopes, max_speed: maxSpeed, expires } = key;
  const expireTime = expires === undefined ? undefined : timestampFromMs(Date.parse(expires));
  return {
    id: keyIdOf(key),
    name,
    role: ROLES[role],
    robots,
    scopes,
    maxSpeed,
    expireTime,
    expired: hasExpired(key),
  };
}
