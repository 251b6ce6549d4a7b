/** What the hub stores of one robot's help requests, and every change to it. It does no I/O. */
import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { z } from "zod";
import { randomSecret } from "../../../protocol/access/secrets.ts";
import {
  HelpCause,
  type HelpRequest,
  HelpRequestSchema,
  HelpState,
} from "../../../protocol/gen/reins/v1/help_pb.ts";
import { HELP_RULES, type HelpCauseName, helpText, MAX_OPEN_ASKS } from "../../../protocol/help.ts";

const MAX_CLOSED = 16;
/** Above the bridge's own limit, for any other client. Further asks wait. */
const MAX_ASKS_A_MINUTE = 12;

const Request = z.object({
  id: z.string(),
  cause: z.enum([...HELP_RULES, "asked"]),
  reason: z.string(),
  state: z.enum(["waiting", "claimed", "resolved", "withdrawn"]),
  openedMs: z.number(),
  updatedMs: z.number(),
  /** `session` is the whole Session in protobuf JSON, for a claim. */
  operator: z.object({ name: z.string(), sessionId: z.string(), session: z.string().optional() }).optional(),
  note: z.string().optional(),
  askId: z.string().optional(),
});
export type StoredRequest = z.infer<typeof Request>;
export type Operator = NonNullable<StoredRequest["operator"]>;

const Delivery = z.object({ id: z.string(), body: z.string(), attempts: z.number(), dueMs: z.number() });
export type Delivery = z.infer<typeof Delivery>;

/** One entry of the store holds it all, so that a change and its webhook are written together or not at all. */
export const HelpRecord = z.object({
  /** Oldest first. */
  requests: z.array(Request),
  /** The rules that have made a request for a condition that has not ended. They make no other until it has. */
  raised: z.array(z.enum(HELP_RULES)),
  /** The webhook messages that the receiver has not yet taken. */
  outbox: z.array(Delivery),
});
export type HelpRecord = z.infer<typeof HelpRecord>;

export function emptyRecord(): HelpRecord {
  return { requests: [], raised: [], outbox: [] };
}

export function isOpen({ state }: StoredRequest): boolean {
  return state === "waiting" || state === "claimed";
}

export interface HelpEvent {
  type: "opened" | "claimed" | "released" | "resolved" | "withdrawn";
  request: StoredRequest;
}

export interface Ask {
  id: string;
  reason: string;
  ended: boolean;
}

/** A record being changed, with the events of those changes. The original is left as it was. */
export class RecordDraft {
  readonly record: HelpRecord;
  readonly events: HelpEvent[] = [];
  readonly nowMs: number;
  readonly #original: HelpRecord;

  constructor(original: HelpRecord, nowMs: number) {
    this.#original = original;
    this.record = { ...original };
    this.nowMs = nowMs;
  }

  get changed(): boolean {
    return (["requests", "raised", "outbox"] as const).some(
      (key) => this.record[key] !== this.#original[key],
    );
  }

  get open(): StoredRequest[] {
    return this.record.requests.filter(isOpen);
  }

  add(cause: HelpCauseName, reason: string, askId?: string): void {
    const { nowMs } = this;
    const request: StoredRequest = {
      id: randomSecret(12),
      cause,
      reason: helpText(reason),
      state: "waiting",
      openedMs: nowMs,
      updatedMs: nowMs,
      askId,
    };
    this.record.requests = [...this.record.requests, request];
    this.events.push({ type: "opened", request });
  }

  claim(request: StoredRequest, operator: Operator): StoredRequest {
    return this.#move(request, "claimed", { state: "claimed", operator });
  }

  release(request: StoredRequest): StoredRequest {
    return this.#move(request, "released", { state: "waiting", operator: undefined });
  }

  resolve(request: StoredRequest, operator: Operator, note: string): StoredRequest {
    return this.#move(request, "resolved", { state: "resolved", operator, note });
  }

  withdraw(request: StoredRequest): StoredRequest {
    return this.#move(request, "withdrawn", { state: "withdrawn", operator: undefined });
  }

  /**
   * Follows the robot's list of asks. An open request that the list lacks is from an earlier run of the bridge. It
   * stays, since the robot may still be stuck, and an ask with the same reason takes it over with its claim.
   */
  followAsks(asks: Ask[]): void {
    for (const { id, ended } of asks) {
      const request = ended && this.open.find(({ askId }) => askId === id);
      if (request) this.withdraw(request);
    }
    for (const { id, reason, ended } of asks) {
      if (ended || this.record.requests.some(({ askId }) => askId === id)) continue;
      const asked = this.open.filter(({ cause }) => cause === "asked");
      const orphans = asked.filter(({ askId }) => !asks.some((ask) => ask.id === askId));
      const same = orphans.find((request) => request.reason === helpText(reason));
      if (same) this.#replace(same, { ...same, askId: id });
      if (same || this.#recentAsks() >= MAX_ASKS_A_MINUTE) continue;
      if (asked.length >= MAX_OPEN_ASKS) {
        if (!orphans[0]) continue;
        this.withdraw(orphans[0]);
      }
      this.add("asked", reason, id);
    }
  }

  #recentAsks(): number {
    const isRecent = ({ cause, openedMs }: StoredRequest): boolean =>
      cause === "asked" && Math.abs(this.nowMs - openedMs) < 60_000;
    return this.record.requests.filter(isRecent).length;
  }

  #move(request: StoredRequest, type: HelpEvent["type"], change: Partial<StoredRequest>): StoredRequest {
    const moved = { ...request, ...change, updatedMs: this.nowMs };
    this.#replace(request, moved);
    this.events.push({ type, request: moved });
    const closed = this.record.requests.filter((each) => !isOpen(each) && each !== moved);
    const dropped = closed
      .sort((a, b) => b.updatedMs - a.updatedMs)
      .slice(MAX_CLOSED - (isOpen(moved) ? 0 : 1));
    this.record.requests = this.record.requests.filter((each) => !dropped.includes(each));
    return moved;
  }

  #replace({ id }: StoredRequest, next: StoredRequest): void {
    this.record.requests = this.record.requests.map((request) => (request.id === id ? next : request));
  }
}

export function toMessage(robot: string, request: StoredRequest): HelpRequest {
  const { id, cause, reason, state, openedMs, updatedMs, operator, note, askId } = request;
  return create(HelpRequestSchema, {
    id,
    robot,
    reason,
    note,
    askId,
    cause: HelpCause[cause.toUpperCase() as Uppercase<typeof cause>],
    state: HelpState[state.toUpperCase() as Uppercase<typeof state>],
    openTime: timestampFromMs(openedMs),
    updateTime: timestampFromMs(updatedMs),
    operator: operator?.name,
    operatorSessionId: operator?.sessionId,
  });
}
