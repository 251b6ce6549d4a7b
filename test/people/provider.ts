import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { authFilePath } from "../../services/shared/access/auth-file.ts";
import { defer } from "../support/cleanup.ts";

export const CLIENT_SECRET = "a-secret-for-this-test";

/** The provider's own pages load fonts from another site, so this one stands in for them. */
const LOGIN_PAGE = `<!doctype html><form method="post"><label>Account <input name="account"></label>
  <button>Sign in</button> <button name="cancel" value="1">Cancel</button></form>`;

/** A real OpenID Connect provider on loopback. `people` holds each account's claims. */
export async function startProvider(redirectUris, people) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const issuer = `http://127.0.0.1:${port}`;
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer, {
    clients: [{ client_id: "reins", client_secret: CLIENT_SECRET, redirect_uris: redirectUris }],
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ["for this test"] },
    pkce: { required: () => true },
    claims: { profile: ["name", "groups"], email: ["email"] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, IdToken: 600, Grant: 600, Session: 600, Interaction: 600 },
    findAccount: (_context, accountId) => ({
      accountId,
      claims: () => ({ sub: accountId, ...people[accountId] }),
    }),
  });

  async function interact(request, response) {
    if (request.method === "GET") return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
    const form = new URLSearchParams(await text(request));
    if (form.has("cancel"))
      return provider.interactionFinished(request, response, { error: "access_denied" });
    const accountId = form.get("account");
    const grant = new provider.Grant({ accountId, clientId: "reins" });
    grant.addOIDCScope("openid profile email");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }
  const serve = provider.callback();
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? interact : serve)(request, response),
  );

  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  defer(stop);
  return { issuer, stop, start: () => once(server.listen(port, "127.0.0.1"), "listening") };
}

export function addProviderTo(state, issuer) {
  appendFileSync(
    authFilePath(state),
    `oidc:
  issuer: ${issuer}
  client_id: reins
  client_secret: ${CLIENT_SECRET}
  label: Test
  groups:
    admins: { role: admin }
    trainees: { role: driver, robots: [rover], max_speed: 0.2 }
`,
  );
}
