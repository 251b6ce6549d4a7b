import { EventEmitter } from "node:events";
import { randomSecret } from "../../../protocol/access/secrets.ts";
import { HelpCause, type HelpRequest, HelpState } from "../../../protocol/gen/reins/v1/help_pb.ts";
import { type HelpCauseName, helpText, lowerName, MAX_OPEN_ASKS } from "../../../protocol/help.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { type ReadonlyValue, Value } from "../../../util/async/value.ts";
import type { Clock } from "../../../util/clock.ts";

/** Each new request alerts people and marks the black box, so a program in a loop is refused. */
const MAX_ASKS_A_MINUTE = 10;

export interface HelpStatus {
  /**
   * "unsent" until a hub has stored it. The last three are final: with "bridge_closed", a hub that has the request
   * keeps it, and asking again with the same reason takes it up.
   */
  state: "unsent" | "waiting" | "claimed" | "resolved" | "withdrawn" | "bridge_closed";
  /** Who has claimed or resolved it. Empty otherwise. */
  operator: string;
  /** What they wrote on resolving it. */
  note: string;
}

/** One request of the robot's own. */
export interface HelpAsk {
  readonly id: string;
  readonly reason: string;
  readonly status: ReadonlyValue<HelpStatus>;
  /** Resolves with the final status, and never rejects. */
  readonly outcome: Promise<HelpStatus>;
}

export interface HelpEvents {
  /** Once for each request: at once for the robot's own, and for a rule's when a hub tells of it. */
  opened: [{ id: string; cause: HelpCauseName; reason: string }];
}

/** The public API, `robot.help`. */
export interface Help {
  /** Asks every hub for a person, now or when it is next reached. While a request with this reason is open, it returns that one. */
  ask(reason: string): HelpAsk;
  /** The robot no longer needs help for this reason. Returns whether it had asked. */
  withdraw(reason: string): boolean;
  readonly events: EventEmitter<HelpEvents>;
}

/** Thrown by `ask` past a limit. */
export class TooManyHelpRequests extends Error {
  override readonly name = "TooManyHelpRequests";
}

interface OpenAsk extends HelpAsk {
  readonly status: Value<HelpStatus>;
  readonly finish: (status: HelpStatus) => void;
  /** What each hub last said of it. */
  readonly byHub: Map<object, HelpRequest>;
}

export type AskSummary = { id: string; reason: string; ended: boolean };

/** The robot's side of the help queue. */
export class HelpAsks implements Help {
  readonly events = new EventEmitter<HelpEvents>();
  /** What every hub is told. */
  readonly summary = new Value<AskSummary[]>([]);
  readonly #now: Clock;
  readonly #signal: AbortSignal;
  /** By reason. */
  readonly #open = new Map<string, OpenAsk>();
  /** Newest first. */
  #ended: { id: string; stored: boolean }[] = [];
  #askedMs: number[] = [];

  constructor(now: Clock, signal: AbortSignal) {
    this.#now = now;
    this.#signal = signal;
    onAbort(signal, () => {
      for (const ask of this.#open.values()) ask.finish(statusOf("bridge_closed"));
      this.#open.clear();
    });
  }

  ask(given: string): HelpAsk {
    const reason = typeof given === "string" ? helpText(given) : "";
    if (!reason) throw new TypeError("a help request needs a reason, as text");
    if (this.#signal.aborted) throw new Error("the bridge has closed");
    const known = this.#open.get(reason);
    if (known) return known;
    if (this.#open.size >= MAX_OPEN_ASKS)
      throw new TooManyHelpRequests(`the robot has ${MAX_OPEN_ASKS} help requests open already`);
    this.#askedMs = this.#askedMs.filter((ms) => this.#now() - ms < 60_000);
    if (this.#askedMs.length >= MAX_ASKS_A_MINUTE)
      throw new TooManyHelpRequests(`the robot has made ${MAX_ASKS_A_MINUTE} help requests within a minute`);
    this.#askedMs.push(this.#now());

    const status = new Value(statusOf("unsent"));
    const { promise: outcome, resolve } = Promise.withResolvers<HelpStatus>();
    const finish = (last: HelpStatus): void => {
      resolve(last);
      status.set(last);
    };
    const ask = { id: randomSecret(12), reason, status, outcome, finish, byHub: new Map() };
    this.#open.set(reason, ask);
    this.#publish();
    this.events.emit("opened", { id: ask.id, cause: "asked", reason });
    return ask;
  }

  withdraw(reason: string): boolean {
    const ask = this.#open.get(helpText(reason));
    if (ask) this.#end(ask, statusOf("withdrawn"));
    return ask !== undefined;
  }

  /** Returns what takes the lists that come on one link to a hub. */
  receiverFor(hub: object): (requests: HelpRequest[]) => void {
    /** What the first list holds is from before this link, so it is no news. */
    let known: Set<string> | undefined;
    return (requests) => {
      const fresh = requests.filter(({ id, cause }) => known && !known.has(id) && cause !== HelpCause.ASKED);
      known = new Set(requests.map(({ id }) => id));
      for (const { id, cause, reason } of fresh) {
        const name = lowerName(HelpCause, cause);
        this.events.emit("opened", { id, cause: name, reason: helpText(reason) });
      }
      for (const ask of [...this.#open.values()]) {
        const request = requests.find(({ askId }) => askId === ask.id);
        if (request) this.#follow(ask, hub, request);
      }
    };
  }

  #follow(ask: OpenAsk, hub: object, request: HelpRequest): void {
    if (request.state === HelpState.RESOLVED) return this.#end(ask, statusOf("resolved", request));
    if (request.state === HelpState.WITHDRAWN) return this.#end(ask, statusOf("withdrawn"));
    ask.byHub.set(hub, request);
    const claimed = [...ask.byHub.values()].find(({ state }) => state === HelpState.CLAIMED);
    const [next, last] = [statusOf(claimed ? "claimed" : "waiting", claimed), ask.status.get()];
    if (next.state !== last.state || next.operator !== last.operator) ask.status.set(next);
  }

  #end(ask: OpenAsk, status: HelpStatus): void {
    this.#open.delete(ask.reason);
    // A hub that holds an ask must hear of its end, so those that no hub has confirmed are dropped first.
    const ended = [{ id: ask.id, stored: ask.byHub.size > 0 }, ...this.#ended];
    const dropped =
      ended.length > MAX_OPEN_ASKS && (ended.slice(1).findLast(({ stored }) => !stored) ?? ended.at(-1));
    this.#ended = ended.filter((each) => each !== dropped);
    this.#publish();
    ask.finish(status);
  }

  #publish(): void {
    const open = [...this.#open.values()].map(({ id, reason }) => ({ id, reason, ended: false }));
    this.summary.set([...open, ...this.#ended.map(({ id }) => ({ id, reason: "", ended: true }))]);
  }
}

function statusOf(state: HelpStatus["state"], request?: HelpRequest): HelpStatus {
  return { state, operator: request?.operator ?? "", note: request?.note ?? "" };
}
