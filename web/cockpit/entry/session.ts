import { useSyncExternalStore } from "react";
import { type Hub, signIn } from "../../sdk/index.ts";

/** The address of the desk. */
export const ALL_ROBOTS = "#robot=";

export function robotLink(id: string): string {
  return `#${new URLSearchParams({ robot: id })}`;
}

/** The admin's page, which is a tab of the desk even where there is one robot. */
export const ADMIN_PAGE = "#tab=People";

/** The robot in the page's address. It is empty at the desk's own address. */
export function useNamedRobot(): string | undefined {
  return useAddressField("robot");
}

export function useAddressField(name: string): string | undefined {
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  return new URLSearchParams(hash.slice(1)).get(name) ?? undefined;
}

function onHashChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** The page's folder, unless the cockpit has moved to /cockpit/ to make room for a user's pages. */
export async function findHub(): Promise<string> {
  const folder = new URL(".", location.href);
  if (!folder.pathname.endsWith("/cockpit/")) return folder.href;
  const info = await fetch(new URL("api/info", folder)).catch(() => undefined);
  return info?.ok ? folder.href : new URL("..", folder).href;
}

/** The token lasts as long as the tab: it survives a reload, and stays behind on no shared computer. */
export function saveToken(url: string, token: string | undefined): void {
  save("sessionStorage", `token ${url}`, token);
}

export async function resume(url: string): Promise<Hub | undefined> {
  const token = load("sessionStorage", `token ${url}`);
  return token ? signIn({ url, token }).catch(() => undefined) : undefined;
}

type Place = "localStorage" | "sessionStorage";

/** A browser that blocks storage throws on any use of it. The cockpit then works, and remembers nothing. */
export function load(place: Place, key: string): string | undefined {
  try {
    return window[place].getItem(`reins ${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function save(place: Place, key: string, value: string | undefined): void {
  try {
    if (value === undefined) window[place].removeItem(`reins ${key}`);
    else window[place].setItem(`reins ${key}`, value);
  } catch {}
}
