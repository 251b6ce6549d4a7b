/** The code flow with PKCE at one OpenID Connect provider. Only a hub that has one loads this file. */
import { Code, ConnectError } from "@connectrpc/connect";
import * as client from "openid-client";
import type { OidcSettings } from "../../shared/access/oidc-settings.ts";

const TIMEOUT_S = 5;
/** So that a provider's new endpoints are found without a restart. */
const DISCOVERY_LIFETIME_MS = 3600_000;

/** What ties the provider's answer to the request for it. */
export type Attempt = { redirectUri: string; state: string; nonce: string; verifier: string };

export interface Person {
  subject: string;
  name: string;
  groups: string[];
}

export class Provider {
  readonly settings: OidcSettings;
  #discovery: { result: Promise<client.Configuration>; atMs: number } | undefined;

  constructor(settings: OidcSettings) {
    this.settings = settings;
  }

  async begin(redirectUri: string): Promise<{ url: string; attempt: Attempt }> {
    const configuration = await this.#discover();
    const [state, nonce] = [client.randomState(), client.randomNonce()];
    const verifier = client.randomPKCECodeVerifier();
    const { href } = client.buildAuthorizationUrl(configuration, {
      redirect_uri: redirectUri,
      scope: [...new Set(["openid", ...this.settings.request_scopes])].join(" "),
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      state,
      nonce,
    });
    return { url: href, attempt: { redirectUri, state, nonce, verifier } };
  }

  async finish({ redirectUri, state, nonce, verifier }: Attempt, query: string): Promise<Person> {
    const configuration = await this.#discover();
    const callback = new URL(redirectUri);
    callback.search = query;
    const checks = { pkceCodeVerifier: verifier, expectedState: state, expectedNonce: nonce };
    const tokens = await client.authorizationCodeGrant(configuration, callback, checks).catch(explain);
    const idToken = tokens.claims() as client.IDToken;
    const { groups_claim: groupsClaim } = this.settings;
    // Some providers keep the ID token small, and give groups and names only at their userinfo endpoint.
    const isEnough = claimAt(idToken, groupsClaim) !== undefined && nameIn(idToken);
    const more =
      isEnough || !configuration.serverMetadata().userinfo_endpoint
        ? {}
        : await client.fetchUserInfo(configuration, tokens.access_token, idToken.sub).catch(explain);
    const claims = { ...more, ...idToken };
    return {
      subject: idToken.sub,
      name: nameIn(claims) ?? idToken.sub,
      groups: [claimAt(claims, groupsClaim)].flat().filter((group) => typeof group === "string"),
    };
  }

  #discover(): Promise<client.Configuration> {
    if (this.#discovery && performance.now() - this.#discovery.atMs < DISCOVERY_LIFETIME_MS)
      return this.#discovery.result;
    const { issuer, client_id: id, client_secret: secret } = this.settings;
    const url = new URL(issuer);
    const result = client
      .discovery(url, id, undefined, secret ? authenticateWith(secret) : client.None(), {
        timeout: TIMEOUT_S,
        // The auth file takes http:// only on this machine.
        execute: url.protocol === "http:" ? [client.allowInsecureRequests] : [],
      })
      .catch((error: unknown) => {
        this.#discovery = undefined;
        throw unreachable(error);
      });
    this.#discovery = { result, atMs: performance.now() };
    return result;
  }
}

/** Basic authentication is the protocol's default. A provider that lacks it says so. */
function authenticateWith(secret: string): client.ClientAuth {
  return (server, ...rest) => {
    const basic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
    return (basic ? client.ClientSecretBasic : client.ClientSecretPost)(secret)(server, ...rest);
  };
}

/** A claim by its name, or by a path such as realm_access.roles. */
function claimAt(claims: object, name: string): unknown {
  const child = (value: unknown, key: string): unknown => Reflect.get(Object(value), key);
  return child(claims, name) ?? name.split(".").reduce(child, claims);
}

function nameIn({ name, preferred_username, email }: Record<string, unknown>): string | undefined {
  return [name, preferred_username, email].find(
    (text): text is string => typeof text === "string" && !!text.trim(),
  );
}

/** The library's errors hold requests and tokens, so only a code or a fixed message is passed on. */
function explain(error: unknown): never {
  if (error instanceof client.AuthorizationResponseError || error instanceof client.ResponseBodyError) {
    const code = /^\w{1,64}$/.test(error.error) ? error.error : "an error";
    const hint =
      code === "invalid_client" ? ": check client_id and client_secret in the hub's auth file" : "";
    throw new ConnectError(`the sign-in provider answered ${code}${hint}`, Code.PermissionDenied);
  }
  if (error instanceof client.WWWAuthenticateChallengeError) {
    throw new ConnectError(
      "the sign-in provider refuses this hub: check client_id and client_secret in the hub's auth file",
      Code.PermissionDenied,
    );
  }
  if (error instanceof client.ClientError && error.code !== "OAUTH_TIMEOUT") {
    const problem = `the sign-in provider's answer is not valid (${error.code}): start again`;
    throw new ConnectError(problem, Code.PermissionDenied);
  }
  throw unreachable(error);
}

function unreachable(error: unknown): ConnectError {
  const { code, cause } = error as { code?: string; cause?: { code?: string } };
  return new ConnectError(
    `the hub cannot use its sign-in provider (${code ?? cause?.code ?? "no answer"}): try again, or use a key`,
    Code.Unavailable,
  );
}
