/** The rules between people and programs, judged from what goes into the core and what comes out. */
import { ok } from "node:assert";

export class TakeoverChecker {
  #holder;
  #paused = false;

  /** A restart ends the lease, and no takeover. */
  restart() {
    this.#holder = undefined;
  }

  step(event, effects) {
    const { kind, caller, id } = event;
    const before = this.#holder;
    if (kind === "hand_back" && id === before?.id && !this.#expired(effects)) this.#paused = false;
    for (const effect of effects) {
      if (effect.kind === "freed") this.#holder = undefined;
      if (effect.kind !== "granted") continue;
      ok(effect.to.person || !this.#paused, "a program resumed with no handback");
      this.#holder = effect.to;
    }
    const contested = kind === "acquire" && caller.person && before && !before.person;
    if (!contested || this.#expired(effects)) return;
    ok(this.#holder === caller, "a person did not get a program's lease at once");
    this.#paused ||= before.session !== caller.session;
  }

  /** Time passes before a step's event, and may have ended the lease first. */
  #expired(effects) {
    const end = effects.find(({ kind }) => kind === "freed")?.cause.code;
    return ["lease_expired", "move_done", "link_lost", "idle"].includes(end);
  }
}
