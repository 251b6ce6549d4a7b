/** Posts each change of a help request to one address, as https://www.standardwebhooks.com describes. */
import { createHmac } from "node:crypto";
import { toJson } from "@bufbuild/protobuf";
import { randomSecret } from "../../../protocol/access/secrets.ts";
import { HelpRequestSchema } from "../../../protocol/gen/reins/v1/help_pb.ts";
import type { Clock } from "../../../util/clock.ts";
import type { Log } from "../../../util/log.ts";
import type { WebhookTarget } from "../../shared/help-settings.ts";
import type { HelpStore } from "./help-store.ts";
import { type Delivery, type RecordDraft, toMessage } from "./record.ts";

const TIMEOUT_MS = 15_000;
/** While one replica tries, the others leave the message alone for this long. */
const LEASE_MS = 2 * TIMEOUT_MS;
/** After each failure. They add up to about a day. */
const RETRY_DELAYS_S = [5, 30, 120, 600, 1800, 3600, 7200, 18_000, 25_200, 28_800];
const MAX_RETRY_AFTER_S = 3600;
/** For each robot. Past it, the oldest message is dropped. */
const MAX_OUTBOX = 32;
const MAX_AT_ONCE = 16;
const GONE = 410;

/** Adds a message for each of the draft's events. It returns how many old ones had to go. */
export function queueDeliveries(robot: string, { record, events, nowMs }: RecordDraft): number {
  const added = events.map(({ type, request }): Delivery => {
    const data = toJson(HelpRequestSchema, toMessage(robot, request));
    const body = JSON.stringify({ type: `help.${type}`, timestamp: new Date(nowMs).toISOString(), data });
    return { id: `msg_${randomSecret(18)}`, body, attempts: 0, dueMs: nowMs };
  });
  const all = [...record.outbox, ...added];
  record.outbox = all.slice(-MAX_OUTBOX);
  return all.length - record.outbox.length;
}

export interface WebhookOptions {
  target: WebhookTarget;
  store: HelpStore;
  now: Clock;
  log: Log;
  signal: AbortSignal;
}

type Attempt = { taken: true } | { taken: false; problem: string; final?: boolean; retryAfterS?: number };

export class WebhookSender {
  readonly #options: WebhookOptions;
  /** The robots whose messages this replica is sending. One robot's go one at a time. */
  readonly #busy = new Set<string>();

  constructor(options: WebhookOptions) {
    this.#options = options;
  }

  /** Sends what is due, and resolves when that is done. It never rejects: the store logs its own trouble. */
  async sendDue(): Promise<void> {
    const { store, now } = this.#options;
    const isDue = (robot: string): boolean => store.get(robot).outbox.some(({ dueMs }) => dueMs <= now());
    const due = store.robots().filter(isDue).values();
    const work = async (): Promise<void> => {
      for (let next = due.next(); !next.done; next = due.next()) {
        const robot = next.value;
        if (this.#busy.size >= MAX_AT_ONCE) return;
        if (this.#busy.has(robot)) continue;
        this.#busy.add(robot);
        await this.#drain(robot).catch(() => {});
        this.#busy.delete(robot);
      }
    };
    await Promise.all(Array.from({ length: MAX_AT_ONCE }, work));
  }

  async #drain(robot: string): Promise<void> {
    const { store, log, signal } = this.#options;
    while (!signal.aborted) {
      const delivery = await store.update(robot, lease);
      if (!delivery) return;
      const attempt = await this.#post(delivery);
      const delayS = attempt.taken || attempt.final ? undefined : RETRY_DELAYS_S[delivery.attempts - 1];
      const waitS = delayS && Math.max(delayS, (!attempt.taken && attempt.retryAfterS) || 0);
      await store.update(robot, ({ record, nowMs }) => {
        record.outbox = record.outbox.flatMap((each) => {
          if (each.id !== delivery.id) return each;
          return waitS ? { ...each, dueMs: nowMs + waitS * 1000 } : [];
        });
      });
      if (attempt.taken) continue;
      const facts = { robot, message: delivery.id, attempts: delivery.attempts };
      if (waitS) log.warn(facts, `the webhook failed (${attempt.problem}), and is tried again in ${waitS} s`);
      else log.error(facts, `the webhook failed (${attempt.problem}), and its message is dropped`);
    }
  }

  async #post({ id, body }: Delivery): Promise<Attempt> {
    const { target, now, signal } = this.#options;
    const timestamp = String(Math.floor(now() / 1000));
    const signature = createHmac("sha256", target.key).update(`${id}.${timestamp}.${body}`).digest("base64");
    try {
      const response = await fetch(target.url, {
        method: "POST",
        body,
        redirect: "manual",
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
        headers: {
          "content-type": "application/json",
          "webhook-id": id,
          "webhook-timestamp": timestamp,
          "webhook-signature": `v1,${signature}`,
        },
      });
      await response.body?.cancel().catch(() => {});
      if (response.ok) return { taken: true };
      const retryAfterS = Math.min(MAX_RETRY_AFTER_S, Number(response.headers.get("retry-after")));
      return {
        taken: false,
        problem: `status ${response.status}`,
        final: response.status === GONE,
        retryAfterS,
      };
    } catch (error) {
      // An error's text may quote the address.
      const { name, cause } = error as Error & { cause?: { code?: string } };
      return { taken: false, problem: cause?.code ?? name };
    }
  }
}

/** Takes the oldest message that is due. */
function lease({ record, nowMs }: RecordDraft): Delivery | undefined {
  const due = record.outbox.find(({ dueMs }) => dueMs <= nowMs);
  if (!due) return undefined;
  const leased = { ...due, attempts: due.attempts + 1, dueMs: nowMs + LEASE_MS };
  record.outbox = record.outbox.map((each) => (each === due ? leased : each));
  return leased;
}
