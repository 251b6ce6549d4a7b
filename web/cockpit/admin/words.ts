import { type Key, Role } from "../../sdk/index.ts";

type Time = Key["expireTime"];

export const ROLE_NAMES: Partial<Record<Role, string>> = {
  [Role.VIEWER]: "Viewer",
  [Role.DRIVER]: "Driver",
  [Role.ADMIN]: "Admin",
  [Role.ROBOT]: "Robot",
};

export function dateOf(time: Time): Date {
  return new Date(Number(time?.seconds ?? 0) * 1000);
}

export function when(time: Time): string {
  return dateOf(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** What a key or a session may do. */
export function rights({
  role,
  robots,
  scopes,
  maxSpeed,
}: Pick<Key, "role" | "robots" | "scopes" | "maxSpeed">) {
  return [
    ROLE_NAMES[role],
    robots.join(", ") || "all robots",
    scopes.length > 0 && `scopes ${scopes.join(", ")}`,
    maxSpeed !== undefined && `at most ${maxSpeed} m/s`,
  ]
    .filter(Boolean)
    .join(" · ");
}
