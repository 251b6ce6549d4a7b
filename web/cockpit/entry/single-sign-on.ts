import { beginSingleSignOn, finishSingleSignOn, type Hub } from "../../sdk/index.ts";
import { load, save } from "./session.ts";

/** Leaves this page for the provider's. */
export async function leaveForProvider(url: string): Promise<void> {
  const { providerUrl, attempt } = await beginSingleSignOn({
    url,
    redirectUri: location.origin + location.pathname,
  });
  save("sessionStorage", "sign-in attempt", attempt);
  save("sessionStorage", "sign-in page", location.search + location.hash);
  if (!load("sessionStorage", "sign-in attempt"))
    throw new Error("this browser blocks the storage that this way of signing in needs");
  location.assign(providerUrl);
}

/** Undefined unless the provider has just sent the browser back here. */
export function returnFromProvider(url: string): Promise<Hub> | undefined {
  const query = location.search;
  const answer = new URLSearchParams(query);
  if (!answer.has("state") || !(answer.has("code") || answer.has("error"))) return undefined;
  const attempt = load("sessionStorage", "sign-in attempt");
  // The code leaves the address bar and the history, and the page is again the one that was asked for.
  history.replaceState(null, "", location.pathname + (load("sessionStorage", "sign-in page") ?? ""));
  dispatchEvent(new HashChangeEvent("hashchange"));
  for (const key of ["sign-in attempt", "sign-in page"]) save("sessionStorage", key, undefined);
  if (!attempt) return Promise.reject(new Error("this sign-in did not start in this tab: start again"));
  return finishSingleSignOn({ url, attempt, query });
}
