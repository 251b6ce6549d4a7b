import { createClient } from "@connectrpc/connect";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { type Hub, hubUrl, signIn } from "./hub.ts";

/**
 * Starts a sign-in at the hub's OpenID Connect provider. Keep `attempt` in `sessionStorage`, and send the browser
 * to `providerUrl`. The provider sends it back to `redirectUri`.
 */
export async function beginSingleSignOn(options: {
  url?: string;
  redirectUri: string;
}): Promise<{ providerUrl: string; attempt: string }> {
  const { url, attempt } = await authAt(options.url).beginSingleSignOn({ redirectUri: options.redirectUri });
  return { providerUrl: url, attempt };
}

/** `query` is the page's `location.search` on its return. */
export async function finishSingleSignOn({
  url,
  attempt,
  query,
}: {
  url?: string;
  attempt: string;
  query: string;
}): Promise<Hub> {
  const { token } = await authAt(url).finishSingleSignOn({ attempt, query });
  return signIn({ url, token });
}

function authAt(url: string | undefined) {
  return createClient(AuthService, hubTransport({ url: hubUrl(url) }));
}
