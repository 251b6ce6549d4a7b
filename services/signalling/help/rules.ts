/** When the hub asks for help on a robot's behalf, and when it takes a claim back. It does no I/O. */
import { HealthLevel } from "../../../protocol/gen/reins/v1/health_pb.ts";
import type { Robot } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { HELP_RULES, type HelpRule } from "../../../protocol/help.ts";
import type { Operator, RecordDraft, StoredRequest } from "./record.ts";

const LOW_PERCENT = 20;
/** A battery reads higher at rest than under load. */
const RECOVERED_PERCENT = 25;
/** How long a condition must have held, in all. Robots redial a restarted hub well within the time for "offline". */
const RAISE_MS: Record<HelpRule, number> = {
  low_battery: 5000,
  diagnostic: 5000,
  latched: 5000,
  offline: 20_000,
};
/** How long a condition must stay away to have ended. */
const CLEAR_MS = 30_000;
/** The same, for one that came back within this long of its last request. */
const FLAPPING_MS = 600_000;
/** A robot that left before this is not news, as after an upgrade or a hub's long rest. */
const OFFLINE_NEWS_MS = 3_600_000;
/** How long a claimant may stay away from an online robot, and how long a claim on an offline one lasts. */
const CLAIM_ONLINE_MS = 600_000;
const CLAIM_OFFLINE_MS = 3_600_000;
/** For a claimant who can no longer open the robot. It is longer than a replica takes to hear of a new key. */
const CLAIM_SHUT_OUT_MS = 3000;
/** Longer than any replica takes to hear of a new robot. */
const FORGOTTEN_MS = 10_000;
/** A longer gap between two looks is a hub that was suspended or had no store, and says nothing of the robot. */
const MAX_STEP_MS = 3000;

/** A robot, as one replica sees it. */
export type Sighting =
  | { where: "here"; summary: Pick<Robot, "drive" | "health">; sessionIds: string[] }
  | { where: "other_replica" }
  | { where: "offline"; awayMs: number }
  | { where: "forgotten" };

/**
 * The reason while a condition holds, false while it does not, and undefined while this replica cannot tell.
 * A request outlasts its condition, so a reason says what happened, not what is so now.
 */
type Reading = string | false | undefined;

function read(rule: HelpRule, sighting: Sighting): Reading {
  if (rule === "offline") {
    if (sighting.where === "offline")
      return sighting.awayMs < OFFLINE_NEWS_MS ? "The robot went offline" : undefined;
    return sighting.where === "forgotten" ? undefined : false;
  }
  if (sighting.where !== "here") return undefined;
  const { drive, health } = sighting.summary;
  if (rule === "latched") return drive?.latch ? `Emergency stop by ${drive.latch.by || "someone"}` : false;
  if (rule === "diagnostic") {
    const { level, name, message } = health?.worst ?? {};
    return level === HealthLevel.ERROR && [name, message || "error"].join(": ");
  }
  const { percent, charging } = health?.battery ?? {};
  if (percent === undefined) return undefined;
  if (charging || percent > RECOVERED_PERCENT) return false;
  return percent <= LOW_PERCENT ? `The battery fell to ${percent}%` : undefined;
}

interface Condition {
  reading: Reading;
  /** In all, since it last ended. */
  heldMs: number;
  /** Without a break. */
  absentMs: number;
}

/** One replica's timers for one robot. What must outlive the replica is in the record. */
export class RobotRules {
  readonly #enabled: readonly HelpRule[];
  readonly #conditions = new Map<HelpRule, Condition>();
  readonly #isShutOut: (operator: Operator) => boolean;
  /** By claim, how long its operator has been away. */
  #claimantAwayMs = new Map<string, number>();
  #where: Sighting["where"] = "other_replica";
  #forgottenMs = 0;

  /** `isShutOut` says that an operator's session is over, or is kept off this robot. */
  constructor(enabled: readonly HelpRule[], isShutOut: (operator: Operator) => boolean) {
    this.#enabled = enabled;
    this.#isShutOut = isShutOut;
  }

  observe(sighting: Sighting, open: StoredRequest[], elapsedMs: number): void {
    const stepMs = Math.min(elapsedMs, MAX_STEP_MS);
    for (const rule of HELP_RULES) {
      const reading = this.#enabled.includes(rule) && read(rule, sighting);
      const before = this.#conditions.get(rule) ?? { reading: undefined, heldMs: 0, absentMs: 0 };
      const absentMs = reading === false ? before.absentMs + stepMs : 0;
      const heldMs = absentMs >= CLEAR_MS ? 0 : before.heldMs + (reading ? stepMs : 0);
      this.#conditions.set(rule, { reading, heldMs, absentMs });
    }
    const isAway = ({ operator }: StoredRequest): boolean =>
      sighting.where === "offline" ||
      (sighting.where === "here" && !sighting.sessionIds.includes(operator?.sessionId ?? ""));
    const earlier = sighting.where === this.#where ? this.#claimantAwayMs : undefined;
    const unattended = open.filter((request) => request.state === "claimed" && isAway(request)).map(claimKey);
    this.#claimantAwayMs = new Map(unattended.map((key) => [key, (earlier?.get(key) ?? 0) + stepMs]));
    this.#forgottenMs = sighting.where === "forgotten" ? this.#forgottenMs + stepMs : 0;
    this.#where = sighting.where;
  }

  /** Makes the changes that are due. Doing so again, here or on another replica, changes nothing more. */
  apply(draft: RecordDraft): void {
    const { record } = draft;
    if (this.#forgottenMs >= FORGOTTEN_MS) {
      for (const request of draft.open) draft.withdraw(request);
      if (record.requests.length > 0) record.requests = [];
      if (record.raised.length > 0) record.raised = [];
      return;
    }
    const claimMs = this.#where === "offline" ? CLAIM_OFFLINE_MS : CLAIM_ONLINE_MS;
    for (const request of draft.open) {
      const awayMs = this.#claimantAwayMs.get(claimKey(request)) ?? 0;
      const shutOut = awayMs >= CLAIM_SHUT_OUT_MS && request.operator && this.#isShutOut(request.operator);
      if (shutOut || awayMs >= claimMs) draft.release(request);
    }

    for (const [rule, { reading, heldMs, absentMs }] of this.#conditions) {
      const open = draft.open.find(({ cause }) => cause === rule);
      const raised = record.raised.includes(rule);
      if (reading && !raised && heldMs >= RAISE_MS[rule]) {
        record.raised = [...record.raised, rule];
        if (!open) draft.add(rule, reading);
      } else if ((raised || open) && absentMs >= clearMs(rule, record.requests)) {
        if (raised) record.raised = record.raised.filter((other) => other !== rule);
        // Whoever has claimed it closes it.
        if (open?.state === "waiting") draft.withdraw(open);
      }
    }
  }
}

function claimKey({ id, updatedMs }: StoredRequest): string {
  return `${id} ${updatedMs}`;
}

function clearMs(rule: HelpRule, requests: StoredRequest[]): number {
  const [last, before] = requests.filter(({ cause }) => cause === rule).reverse();
  return last && before && last.openedMs - before.updatedMs < FLAPPING_MS ? FLAPPING_MS : CLEAR_MS;
}
