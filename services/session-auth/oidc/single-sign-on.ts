import { createHmac } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import { EncryptJWT, jwtDecrypt } from "jose";
import { CallLimit } from "../../../protocol/access/call-limit.ts";
import { grantOfGroups, userIdOf } from "../../shared/access/oidc-grants.ts";
import { callerOf } from "../../shared/caller.ts";
import type { ServiceContext } from "../../shared/service.ts";
import type { Methods } from "../admin/methods.ts";
import type { SessionStore } from "../session-store.ts";
import { MAX_NAME_LENGTH, printable, sessionFacts } from "../sign-in.ts";
import type { Attempt, Provider } from "./provider.ts";

const ATTEMPT_LIFETIME = "10m";
const MAX_WAITING = 64;

/** The browser carries each attempt, encrypted, so any replica can finish what another began and nothing is stored. */
export function singleSignOnMethods(
  { keyring, secrets, tokens, audit }: ServiceContext,
  sessions: SessionStore,
): Methods<"beginSingleSignOn" | "finishSingleSignOn"> {
  const attemptKey = createHmac("sha256", secrets.token).update("sign-in attempt").digest();
  const waiting = new CallLimit(MAX_WAITING, "sign-ins already wait for the provider");
  let provider: Provider | undefined;

  async function withProvider<T>(source: string | undefined, use: (provider: Provider) => Promise<T>) {
    const settings = keyring.oidc;
    if (!settings) throw new ConnectError("this hub has no sign-in provider", Code.FailedPrecondition);
    const release = waiting.take({ group: source ?? "", caller: "" });
    try {
      const { Provider } = await import("./provider.ts");
      if (!provider || !isDeepStrictEqual(provider.settings, settings)) provider = new Provider(settings);
      return await use(provider);
    } finally {
      release();
    }
  }

  return {
    async beginSingleSignOn({ redirectUri }, call) {
      if (!/^https?:\/\/[^?#]{1,2000}$/.test(redirectUri) || !URL.canParse(redirectUri))
        throw new ConnectError("a redirect URI is a web address with no ? or #", Code.InvalidArgument);
      const { url, attempt } = await withProvider(callerOf(call).source, (at) => at.begin(redirectUri));
      const sealed = new EncryptJWT(attempt)
        .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
        .setExpirationTime(ATTEMPT_LIFETIME);
      return { url, attempt: await sealed.encrypt(attemptKey) };
    },

    async finishSingleSignOn({ attempt, query }, call) {
      const { source } = callerOf(call);
      const facts = { by: "oidc", source };
      const { settings, ...person } = await withProvider(source, async (at) => {
        const { payload } = await jwtDecrypt<Attempt>(attempt, attemptKey).catch(() => {
          throw new ConnectError("this sign-in has expired: start again", Code.PermissionDenied);
        });
        return { ...(await at.finish(payload, query)), settings: at.settings };
      }).catch((error: ConnectError) => {
        audit("sign_in", { authenticated: false, ...facts, reason: error.rawMessage });
        throw error;
      });

      const name = printable(person.name).slice(0, MAX_NAME_LENGTH).toWellFormed() || "Guest";
      const { subject, groups } = person;
      const grant = grantOfGroups(settings, groups);
      if (!grant) {
        const reason = "in no mapped group";
        audit("sign_in", { authenticated: false, ...facts, name, subject, groups: groups.join(), reason });
        throw new ConnectError(
          `${name} is in no group that may use this hub: ask whoever runs it for access`,
          Code.PermissionDenied,
        );
      }
      const origin = { case: "userId", value: userIdOf(settings, subject) } as const;
      const session = await sessions.open({ ...grant, name, origin });
      audit("sign_in", {
        authenticated: true,
        ...facts,
        ...sessionFacts(session),
        subject,
        groups: grant.groups.join(),
      });
      return { token: await tokens.signSession(session), session };
    },
  };
}
