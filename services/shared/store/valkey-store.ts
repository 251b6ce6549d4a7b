import { once } from "node:events";
import { Code, ConnectError } from "@connectrpc/connect";
import { Valkey } from "iovalkey";
import { onAbort, settlesWithin } from "../../../util/async/lifetime.ts";
import type { Log } from "../../../util/log.ts";
import type { Journal, SharedStore, Table } from "./store.ts";

const COMMAND_TIMEOUT_MS = 1000;
const RECONNECT_MS = 500;

const REMOVE_IF = `if redis.call("HGET", KEYS[1], ARGV[1]) == ARGV[2] then return redis.call("HDEL", KEYS[1], ARGV[1]) end`;
const APPEND = `for i = 2, #ARGV do redis.call("XADD", KEYS[1], "MAXLEN", "~", ARGV[1], "*", "line", ARGV[i]) end`;
/** HGET gives false for an absent field, and ARGV[4] is nil when none is expected. */
const SWAP = `if (redis.call("HGET", KEYS[1], ARGV[1]) or nil) ~= ARGV[4] then return 0 end
redis.call("HSETEX", KEYS[1], "PX", ARGV[3], "FIELDS", 1, ARGV[1], ARGV[2]) return 1`;

/**
 * One hash per table. It needs Valkey 9, for fields that expire, and `appendonly yes` for the
 * durable tables. While Valkey is down every operation fails at once with unavailable.
 */
export async function valkeyStore(url: string, log: Log, signal: AbortSignal): Promise<SharedStore> {
  const valkey = new Valkey(url, {
    commandTimeout: COMMAND_TIMEOUT_MS,
    enableOfflineQueue: false,
    retryStrategy: () => RECONNECT_MS,
  });
  let down = false;
  valkey.on("ready", () => {
    if (down) log.info("Valkey is back");
    down = false;
  });
  valkey.on("error", (error: Error) => {
    if (!down) log.warn(`Valkey cannot be reached: ${error.message}`);
    down = true;
  });
  onAbort(signal, () => valkey.disconnect());
  // Otherwise a replica's first announcement would always fail, and nobody would find it until its next.
  await settlesWithin(once(valkey, "ready"), COMMAND_TIMEOUT_MS);

  const table = (name: string): Table => {
    const hash = `reins:${name}`;
    return {
      put: async (key, value, lifetimeMs) => {
        await orUnavailable(
          valkey.call("HSETEX", hash, "PX", Math.ceil(lifetimeMs), "FIELDS", 1, key, value),
        );
      },
      async swap(key, expected, value, lifetimeMs) {
        const args = [key, value, Math.ceil(lifetimeMs), ...(expected === undefined ? [] : [expected])];
        return (await orUnavailable(valkey.eval(SWAP, 1, hash, ...args))) === 1;
      },
      isSaved: () => true,
      get: async (key) => (await orUnavailable(valkey.hget(hash, key))) ?? undefined,
      all: async () => new Map(Object.entries(await orUnavailable(valkey.hgetall(hash)))),
      remove: async (key, value) => (await orUnavailable(valkey.eval(REMOVE_IF, 1, hash, key, value))) === 1,
    };
  };
  const journal = (name: string, maxLines: number): Journal => {
    const stream = `reins:${name}`;
    return {
      append: async (lines) => void (await orUnavailable(valkey.eval(APPEND, 1, stream, maxLines, ...lines))),
      async before(id, count) {
        const entries = await orUnavailable(
          valkey.xrevrange(stream, id ? `(${id}` : "+", "-", "COUNT", count),
        );
        return entries.map(([id, [, text = ""]]) => ({ id, text }));
      },
    };
  };
  return { volatile: table, durable: table, journal };
}

function orUnavailable<T>(reply: Promise<T>): Promise<T> {
  return reply.catch((error: Error) => {
    throw new ConnectError(`the hub's Valkey failed: ${error.message}`, Code.Unavailable);
  });
}
