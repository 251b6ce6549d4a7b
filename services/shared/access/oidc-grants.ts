/** What single sign-on gives a person, by their groups. */
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Role } from "../../../protocol/gen/reins/v1/permit_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import { ROLES } from "../../../protocol/permit/gate.ts";
import type { Group, OidcSettings } from "./oidc-settings.ts";

export interface GroupGrant {
  role: Role;
  robots: string[];
  scopes: string[];
  maxSpeed: number | undefined;
  /** Those of the person's groups that the settings name. */
  groups: string[];
}

/**
 * A session has one role for all its robots. It is that of the person's highest group, the first in the file among
 * equals. Another group adds its robots only if it gives at least as much, so no robot gets more than a group gives there.
 */
export function grantOfGroups(settings: OidcSettings, memberOf: string[]): GroupGrant | undefined {
  const matched = Object.entries(settings.groups).filter(([name]) => memberOf.includes(name));
  const groups = matched.map(([, group]) => group);
  const [best] = groups.toSorted((a, b) => ROLES[b.role] - ROLES[a.role]);
  if (!best) return undefined;
  const reaches = groups.filter((group) => givesAllOf(group, best)).map(({ robots }) => robots);
  return {
    role: ROLES[best.role],
    robots: reaches.includes(undefined) ? [] : [...new Set(reaches.flat() as string[])].sort(),
    scopes: best.scopes ?? [],
    maxSpeed: best.max_speed,
    groups: matched.map(([name]) => name),
  };
}

function givesAllOf(group: Group, other: Group): boolean {
  const speedOf = ({ max_speed }: Group): number => max_speed ?? Number.POSITIVE_INFINITY;
  return (
    group.role === other.role &&
    speedOf(group) >= speedOf(other) &&
    (group.role === "admin" || (other.scopes ?? []).every((scope) => group.scopes?.includes(scope)))
  );
}

export function userIdOf(settings: OidcSettings, subject: string): string {
  return providerPrefix(settings) + hash("sha256", subject).slice(0, 24);
}

function providerPrefix({ issuer, client_id, groups_claim }: OidcSettings): string {
  return `${hash("sha256", JSON.stringify([issuer, client_id, groups_claim])).slice(0, 12)}.`;
}

/** Whether the settings come from the session's provider, and give its groups exactly what it has. */
export function stillGrants(settings: OidcSettings | undefined, session: Session): boolean {
  if (!settings || !session.origin.value?.startsWith(providerPrefix(settings))) return false;
  const grant = grantOfGroups(settings, session.groups);
  const rights = ({ role, robots, scopes, maxSpeed }: GroupGrant | Session) => [
    role,
    maxSpeed,
    [...robots],
    [...scopes],
  ];
  return grant !== undefined && isDeepStrictEqual(rights(grant), rights(session));
}
