/** The `oidc` section of the auth file. */
import { z } from "zod";
import { isLoopback, nameInHost } from "../tls/names.ts";
import { GRANT_FIELDS } from "./grant.ts";

const Group = z.strictObject({ role: z.enum(["viewer", "driver", "admin"]), ...GRANT_FIELDS });
export type Group = z.infer<typeof Group>;

/** The client's secret and people's tokens travel to it. */
function isSafeIssuer(issuer: string): boolean {
  const url = URL.parse(issuer);
  if (!url || url.username || url.password) return false;
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(nameInHost(url.host) ?? ""));
}

export const OidcSettings = z.strictObject({
  issuer: z.string().refine(isSafeIssuer, "expected an https:// address, or http:// on localhost"),
  client_id: z.string().min(1),
  client_secret: z.string().min(1).optional(),
  label: z.string().min(1).max(40).default("single sign-on"),
  request_scopes: z.array(z.string().min(1)).default(["profile", "email"]),
  groups_claim: z.string().min(1).default("groups"),
  groups: z.record(z.string().min(1), Group),
});
export type OidcSettings = z.infer<typeof OidcSettings>;
