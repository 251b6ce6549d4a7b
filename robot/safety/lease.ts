import { type Cause, cause } from "../../protocol/drive/causes.ts";
import { LEASE_MS } from "../../protocol/drive/protocol.ts";
import type { Acquire, Caller, Emit, Takeover } from "./events.ts";
import { Steering } from "./steering.ts";

/** A holder who has not moved for this long loses to whoever asks. */
const IDLE_MS = 60_000;
/** How long a holder has to answer. */
const ASK_MS = 15_000;

export interface Grant {
  caller: Caller;
  generation: bigint;
  /** Undefined on a lease that a Move took for itself, which takes no commands. */
  steering: Steering | undefined;
  heardMs: number;
  movedMs: number;
  beaconDueMs: number;
}

interface HandoverRequest {
  holder: Caller;
  request: Acquire;
  heardMs: number;
  askedMs: number;
}

interface LeaseChanges {
  granted(to: Caller): void;
  lost(why: Cause): void;
}

/** Who may drive, and how that passes from one to the next. */
export class Lease {
  #holder: Grant | undefined;
  #asker: HandoverRequest | undefined;
  #takeover: Takeover | undefined;
  #generation: bigint;
  readonly #emit: Emit;
  readonly #changes: LeaseChanges;

  /** Generations start above `generation`. `takeover` is one that an earlier run left. */
  constructor(generation: bigint, takeover: Takeover | undefined, emit: Emit, changes: LeaseChanges) {
    this.#generation = generation;
    this.#takeover = takeover;
    this.#emit = emit;
    this.#changes = changes;
  }

  get holder(): Grant | undefined {
    return this.#holder;
  }

  get takeover(): Takeover | undefined {
    return this.#takeover;
  }

  /** Why no program may drive. It outlasts the person's lease, or a program that retries would resume by itself. */
  get #programsPaused(): Cause | undefined {
    return this.#takeover?.handedBack === false ? cause("taken_over", this.#takeover.by) : undefined;
  }

  /** Why this session may not publish what moves the robot, or send a Move. */
  heldAgainst(session: string, isProgram = session === this.#takeover?.program.session): Cause | undefined {
    const holder = this.#holder?.caller;
    if (holder) return holder.session === session ? undefined : cause("held", holder.name);
    return isProgram ? this.#programsPaused : undefined;
  }

  acquire(request: Acquire, nowMs: number): void {
    const { caller, contest } = request;
    const paused = caller.person ? undefined : this.#programsPaused;
    if (paused) return this.#emit({ kind: "refused", to: caller, cause: paused });
    const holder = this.#holder;
    if (holder) {
      const loss = lossTo(request, holder, nowMs);
      if (!loss && contest === "ask" && holder.steering && !this.#asker) {
        this.#asker = { holder: holder.caller, request, heardMs: nowMs, askedMs: nowMs };
        return this.#emit({ kind: "asked", holder: holder.caller, asker: caller });
      }
      if (!loss) return this.#emit({ kind: "refused", to: caller, cause: cause("held", holder.caller.name) });
      this.#dismissAsker(cause("held", caller.name));
      if (loss.code === "taken_over")
        this.#setTakeover({ program: holder.caller, by: caller.name, handedBack: false });
      this.end(loss, nowMs);
    }
    this.grant(caller, new Steering(request.blind), nowMs, nowMs);
  }

  grant(caller: Caller, steering: Steering | undefined, heardMs: number, nowMs: number): void {
    const generation = ++this.#generation;
    if (this.#takeover?.handedBack) this.#takeover = undefined;
    this.#holder = { caller, generation, steering, heardMs, movedMs: nowMs, beaconDueMs: nowMs };
    this.#emit({ kind: "granted", to: caller, generation });
    this.#changes.granted(caller);
  }

  /** The robot stops, and then whoever waits for the lease gets it. */
  end(why: Cause, nowMs: number): void {
    const holder = this.#holder;
    const asker = this.#asker;
    if (!holder) return;
    this.#holder = undefined;
    this.#asker = undefined;
    this.#changes.lost(why);
    this.#emit({ kind: "freed", from: holder.caller, cause: why });
    if (holder.steering) this.#emit({ kind: "ended", to: holder.caller, cause: why });
    if (asker) this.grant(asker.request.caller, new Steering(asker.request.blind), asker.heardMs, nowMs);
  }

  close(why: Cause, nowMs: number): void {
    this.#dismissAsker(why);
    this.end(why, nowMs);
  }

  heartbeat(id: string, aliveMs: number): void {
    if (Number.isNaN(aliveMs)) return;
    if (this.#holder?.caller.id === id) this.#holder.heardMs = aliveMs;
    if (this.#asker?.request.caller.id === id) this.#asker.heardMs = aliveMs;
  }

  moved(session: string, nowMs: number): void {
    if (this.#holder?.caller.session === session) this.#holder.movedMs = nowMs;
  }

  answer(id: string, give: boolean, nowMs: number): void {
    const asker = this.#asker;
    if (asker?.holder.id !== id) return;
    if (give) this.end(cause("handed_over", asker.request.caller.name), nowMs);
    else this.#dismissAsker(cause("handover_refused", asker.holder.name));
  }

  handBack(id: string, nowMs: number): void {
    const caller = this.#holder?.caller;
    if (caller?.id !== id || !this.#takeover) return;
    this.#setTakeover({ ...this.#takeover, by: caller.name, handedBack: true });
    this.close(cause("handed_back", caller.name), nowMs);
  }

  gone(id: string, why: Cause, nowMs: number): void {
    if (this.#asker?.request.caller.id === id) this.#dismissAsker(why);
    if (this.#holder?.steering && this.#holder.caller.id === id) this.end(why, nowMs);
  }

  advance(nowMs: number): void {
    const expired = (party: { heardMs: number }): boolean => nowMs - party.heardMs >= LEASE_MS;
    if (this.#asker && expired(this.#asker)) this.#dismissAsker(cause("lease_expired"));
    const holder = this.#holder;
    const asker = this.#asker;
    if (!holder?.steering) return;
    if (expired(holder)) return this.end(cause("lease_expired"), nowMs);
    if (!asker) return;
    const loss = lossTo(asker.request, holder, nowMs);
    if (loss) this.end(loss, nowMs);
    else if (nowMs - asker.askedMs >= ASK_MS)
      this.#dismissAsker(cause("handover_unanswered", holder.caller.name));
  }

  #setTakeover(takeover: Takeover): void {
    this.#takeover = takeover;
    this.#emit({ kind: "takeover", takeover });
  }

  #dismissAsker(why: Cause): void {
    const asker = this.#asker;
    if (!asker) return;
    this.#asker = undefined;
    this.#emit({ kind: "refused", to: asker.request.caller, cause: why });
    this.#emit({ kind: "no_longer_asked", holder: asker.holder, asker: asker.request.caller });
  }
}

/** Why the holder has to give way without being asked, if it has to. */
function lossTo({ caller, contest }: Acquire, holder: Grant, nowMs: number): Cause | undefined {
  // A page's new call can overtake the end of its old one.
  if (caller.sfu !== undefined && caller.sfu === holder.caller.sfu) return cause("released");
  if (!holder.steering && holder.caller.session === caller.session) return cause("move_replaced");
  if (caller.person && !holder.caller.person) return cause("taken_over", caller.name);
  if (contest === "take") return cause("taken", caller.name);
  return nowMs - holder.movedMs >= IDLE_MS ? cause("idle", caller.name) : undefined;
}
