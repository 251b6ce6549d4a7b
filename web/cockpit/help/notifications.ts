import type { HelpQueue, ReadonlyValue } from "../../sdk/index.ts";

/** Undefined where the browser has none, as on plain HTTP. */
export function notificationPermission(): NotificationPermission | undefined {
  return isSecureContext && "Notification" in window ? Notification.permission : undefined;
}

/** Shows a system notification for new requests while the page does not have the focus, if the person has allowed that. */
export function notifyOfNewRequests(queue: ReadonlyValue<HelpQueue>): void {
  let known: Set<string> | undefined;
  queue.subscribe(({ requests, state }) => {
    if (state !== "live") return;
    const waiting = requests.filter((request) => request.state === "waiting");
    const [first, ...others] = waiting.filter(({ id }) => known && !known.has(id));
    known = new Set(waiting.map(({ id }) => id));
    if (!first || document.hasFocus() || notificationPermission() !== "granted") return;
    const title =
      others.length > 0 ? `${first.robot} and ${others.length} more need help` : `${first.robot} needs help`;
    try {
      new Notification(title, { body: first.reason, tag: first.id }).onclick = () => window.focus();
    } catch {
      // Chrome on Android shows them only from a service worker. The page's own alert remains.
    }
  });
}
