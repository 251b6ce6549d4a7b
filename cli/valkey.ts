import { hubSecrets, type Secrets } from "../protocol/access/secrets.ts";
import type { SharedStore } from "../services/shared/store/store.ts";
import { pause } from "../util/async/lifetime.ts";
import type { Log } from "../util/log.ts";

const CONNECT_TIMEOUT_MS = 3000;
const CONNECT_POLL_MS = 50;

export async function openValkey(
  address: string,
  secrets: Secrets,
  log: Log,
  signal: AbortSignal,
): Promise<SharedStore> {
  const url = URL.parse(address);
  if (url?.protocol !== "redis:" && url?.protocol !== "rediss:") {
    throw new Error("--valkey takes an address that starts with redis:// or rediss://");
  }
  if (url.username && !url.password) url.password = secrets.valkey;
  return (await import("../services/shared/store/valkey-store.ts")).valkeyStore(url.href, log, signal);
}

/** For a command that ends by itself: runs the action once the hub's Valkey answers, then disconnects. */
export async function withValkey<T>(
  address: string,
  state: string,
  action: (store: SharedStore, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { createLog } = await import("../util/log.ts");
  const life = new AbortController();
  try {
    const store = await openValkey(address, hubSecrets(state), createLog("valkey"), life.signal);
    const deadline = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
    const isDown = () =>
      store
        .volatile("revisions")
        .get("")
        .then(
          () => false,
          () => true,
        );
    while (!deadline.aborted && (await isDown())) await pause(CONNECT_POLL_MS, deadline);
    return await action(store, life.signal);
  } finally {
    life.abort();
  }
}
