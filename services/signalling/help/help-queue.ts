import { MAX_OPEN_ASKS } from "../../../protocol/help.ts";
import { every, onAbort } from "../../../util/async/lifetime.ts";
import { monotonicMs } from "../../../util/clock.ts";
import { type EndedSessions, followEndedSessions } from "../../shared/access/ended-sessions.ts";
import type { ServiceContext } from "../../shared/service.ts";
import type { Presence } from "../presence.ts";
import { claimantOf } from "./claims.ts";
import { HelpStore } from "./help-store.ts";
import { type Ask, isOpen, type Operator, RecordDraft, type StoredRequest, toMessage } from "./record.ts";
import { RobotRules, type Sighting } from "./rules.ts";
import { queueDeliveries, WebhookSender } from "./webhook.ts";

const TICK_MS = 1000;

interface LinkedRobot {
  presence: Presence;
  /** What the robot was last told. */
  told?: string;
  toldFrom?: StoredRequest[];
}

/** Keeps the stored requests in step with the robots' asks and with the rules, and tells the robots and the webhook. */
export class HelpQueue {
  readonly store: HelpStore;
  readonly #context: ServiceContext;
  readonly #webhook: WebhookSender | undefined;
  readonly #ended: EndedSessions;
  readonly #linked = new Map<string, LinkedRobot>();
  #rules = new Map<string, RobotRules>();
  readonly #writing = new Set<string>();
  #tickedMs = monotonicMs();

  constructor(context: ServiceContext) {
    const { log, signal, audit, help } = context;
    const now = Date.now;
    this.#context = context;
    this.#ended = followEndedSessions(context);
    this.store = new HelpStore({
      store: context.store,
      now,
      beforeWrite(robot, draft): void {
        if (help.webhook && queueDeliveries(robot, draft) > 0)
          log.error({ robot }, "the webhook has too many messages waiting, so the oldest is dropped");
      },
      onEvent(robot, { type, request: { id, cause, reason, operator, note } }): void {
        audit(`help_${type}`, { robot, request: id, cause, reason, name: operator?.name, note });
      },
    });
    this.#webhook =
      help.webhook && new WebhookSender({ target: help.webhook, store: this.store, now, log, signal });
    context.knownRobots.keepFresh();
    this.store.changes.subscribe(() => this.#tellRobots());
    void this.#tick();
    every(TICK_MS, signal, () => void this.#tick());
  }

  /** For a robot whose link this replica holds. */
  attach(presence: Presence): void {
    const { id, helpAsks, signal } = presence;
    const linked = { presence };
    this.#linked.set(id, linked);
    onAbort(signal, () => this.#linked.get(id) === linked && this.#linked.delete(id));
    helpAsks.subscribe(() => this.#reconcile(id));
    this.#tell(linked);
  }

  async #tick(): Promise<void> {
    const { directory, knownRobots, help, signal } = this.#context;
    if (!(await this.store.refresh()) || signal.aborted) return;
    const elapsedMs = monotonicMs() - this.#tickedMs;
    this.#tickedMs += elapsedMs;
    const online = new Set(directory.robots("signalling"));
    const robots = new Set([...this.#linked.keys(), ...knownRobots.keys(), ...this.store.robots()]);
    const rulesOf = (id: string): RobotRules =>
      this.#rules.get(id) ?? new RobotRules(help.rules, (operator) => this.#isShutOut(operator, id));
    this.#rules = new Map([...robots].map((id) => [id, rulesOf(id)]));
    for (const [robot, rules] of this.#rules) {
      rules.observe(this.#sight(robot, online), this.store.get(robot).requests.filter(isOpen), elapsedMs);
      this.#reconcile(robot);
    }
    this.#tellRobots();
    void this.#webhook?.sendDue();
  }

  #isShutOut(operator: Operator, robot: string): boolean {
    const { keyring, bans } = this.#context;
    const session = claimantOf(operator);
    if (!session || !keyring.complete) return false;
    return !keyring.backs(session) || Boolean(this.#ended.has(session.id) || bans.refusal(session, robot));
  }

  #sight(robot: string, online: Set<string>): Sighting {
    const { knownRobots } = this.#context;
    const presence = this.#linked.get(robot)?.presence;
    if (presence) {
      const sessionIds = presence.admitted.get().map(({ id }) => id);
      return { where: "here", summary: presence.summary.get(), sessionIds };
    }
    if (online.has(robot)) return { where: "other_replica" };
    if (!knownRobots.has(robot)) return { where: "forgotten" };
    return { where: "offline", awayMs: Date.now() - (knownRobots.record(robot)?.lastSeenMs ?? 0) };
  }

  /** The store is asked only if the copy shows a change to make. The next tick repeats one that fails or is skipped. */
  #reconcile(robot: string): void {
    if (this.#writing.has(robot)) return;
    const change = (draft: RecordDraft): void => {
      draft.followAsks(asksOf(this.#linked.get(robot)?.presence));
      this.#rules.get(robot)?.apply(draft);
    };
    const trial = new RecordDraft(this.store.get(robot), Date.now());
    change(trial);
    if (!trial.changed) return;
    this.#writing.add(robot);
    this.store
      .update(robot, change)
      .catch(() => {})
      .finally(() => this.#writing.delete(robot));
  }

  #tellRobots(): void {
    for (const linked of this.#linked.values()) this.#tell(linked);
  }

  #tell(linked: LinkedRobot): void {
    const { presence } = linked;
    const { requests } = this.store.get(presence.id);
    if (!this.store.current || requests === linked.toldFrom) return;
    const text = JSON.stringify(requests);
    if (text !== linked.told) presence.sendHelp(requests.map((request) => toMessage(presence.id, request)));
    Object.assign(linked, { told: text, toldFrom: requests });
  }
}

/** A bridge sends its open asks and as many ended ones. What goes beyond that is ignored. */
function asksOf(presence: Presence | undefined): Ask[] {
  const asks = presence?.helpAsks.get().slice(0, 2 * MAX_OPEN_ASKS) ?? [];
  return asks.filter(({ id }) => /^[\w-]{1,64}$/.test(id));
}
