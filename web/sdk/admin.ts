import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { createClient, type Transport } from "@connectrpc/connect";
import type {
  Ban,
  CreateInviteResponse,
  CreateKeyResponse,
  Invite,
  Key,
  ListAuditEntriesResponse,
  ListMembersResponse,
} from "../../protocol/gen/reins/v1/admin_pb.ts";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import type { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";

const OPTIONS = { timeoutMs: 10_000 };

export interface NewKey {
  name: string;
  role: Role;
  /** All of them by default. */
  robots?: string[];
  scopes?: string[];
  /** In m/s. */
  maxSpeed?: number;
  lifetimeMs?: number;
}

/** What an admin may do about who uses the hub. Each list holds only what is within the admin's robots. */
export interface Admin {
  keys(): Promise<Key[]>;
  /** `secret` is the key itself, which the hub cannot show again. */
  createKey(key: NewKey): Promise<CreateKeyResponse>;
  removeKey(name: string): Promise<void>;
  invites(): Promise<Invite[]>;
  /** `url` is the address at which the robot reaches the hub. By default the hub gives its own. */
  invite(robot: string, url?: string): Promise<CreateInviteResponse>;
  cancelInvite(robot: string): Promise<void>;
  /** Everyone who is with a robot now. */
  members(): Promise<ListMembersResponse>;
  /** Puts a session off one robot, and keeps its key or person off, for an hour by default. */
  ban(robot: string, sessionId: string, durationMs?: number): Promise<Ban>;
  bans(): Promise<Ban[]>;
  liftBan(id: string): Promise<void>;
  /** Newest first. */
  audit(options?: { search?: string; pageToken?: string }): Promise<ListAuditEntriesResponse>;
}

export function openAdmin(transport: Transport): Admin {
  const auth = createClient(AuthService, transport);
  const durationOf = (ms: number | undefined) =>
    ms === undefined ? undefined : durationFromMs(Math.round(ms));
  return {
    keys: async () => (await auth.listKeys({}, OPTIONS)).keys,
    createKey: ({ lifetimeMs, ...key }) =>
      auth.createKey({ ...key, lifetime: durationOf(lifetimeMs) }, OPTIONS),
    removeKey: async (name) => void (await auth.removeKey({ name }, OPTIONS)),
    invites: async () => (await auth.listInvites({}, OPTIONS)).invites,
    invite: (robot, url) => auth.createInvite({ robot, url }, OPTIONS),
    cancelInvite: async (robot) => void (await auth.cancelInvite({ robot }, OPTIONS)),
    members: () => auth.listMembers({}, OPTIONS),
    ban: async (robot, sessionId, durationMs) =>
      (await auth.createBan({ robot, sessionId, duration: durationOf(durationMs) }, OPTIONS)).ban as Ban,
    bans: async () => (await auth.listBans({}, OPTIONS)).bans,
    liftBan: async (id) => void (await auth.liftBan({ id }, OPTIONS)),
    audit: (options = {}) => auth.listAuditEntries(options, OPTIONS),
  };
}
