import { networkInterfaces } from "node:os";
import { SILENCE_MS } from "../../../protocol/rpc/socket-frames.ts";
import { after, pause, within } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import { whileDefined } from "../../../util/async/while-defined.ts";
import type { Hub } from "./hub.ts";

/** A question may go by a connection that has died, so it is soon asked again. */
const ASK_MS = { timeout: 1000, between: 100 };
const LEARN_MS = { timeout: 10_000, between: 1000 };

/** By then a track that has died has fallen silent, and asked. */
const NOTICE_MS = 3000;

function localAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((each = []) =>
    each.flatMap(({ family, address }) => (family === "IPv4" ? [address] : [])),
  );
}

/**
 * Tells a change of the robot's address from an outage. After a change every connection is dead and would take
 * seconds to time out; after an outage they go on, and dialling again would only cost time.
 */
export class AddressWatch {
  readonly #hub: Hub;
  #known: { seenByHub: string; local: string[] } | undefined;
  #asking = false;

  constructor(hub: Hub, signal: AbortSignal) {
    this.#hub = hub;
    whileDefined(hub.registration, signal, ({ rtc }, registered) => {
      const learn = (): void => {
        this.#known = undefined;
        // An address that was never learnt cannot be seen to change.
        void this.#askUntilAnswered(LEARN_MS, registered);
      };
      // Signalling may be the first to come back from a new address, while the tracks have yet to find out.
      if (rtc && this.#known) after(NOTICE_MS, registered, learn);
      else if (rtc) learn();
    });
  }

  /** Call it when the hub is silent. It asks until the links would have timed out anyway. A changed address has all connections dialled again. */
  readonly check = (): void => {
    if (this.#asking) return;
    this.#asking = true;
    void this.#askUntilAnswered(ASK_MS, AbortSignal.timeout(SILENCE_MS))
      .then(() => pause(ASK_MS.between, this.#hub.signal))
      .then(() => (this.#asking = false));
  };

  #askUntilAnswered({ timeout, between }: typeof ASK_MS, signal: AbortSignal): Promise<void> {
    const asking = within(signal, this.#hub.signal);
    const ask = (): Promise<void> => this.#compare(timeout).then(() => asking.abort());
    return retry({ signal: asking.signal, delayMs: between }, ask);
  }

  async #compare(timeoutMs: number): Promise<void> {
    const signal = AbortSignal.any([this.#hub.signal, AbortSignal.timeout(timeoutMs)]);
    const response = await fetch(`${this.#hub.url}/rtc/address`, { signal });
    const [seenByHub, local, known] = [await response.text(), localAddresses(), this.#known];
    if (!response.ok) return;
    this.#known = { seenByHub, local };
    if (known && (known.seenByHub !== seenByHub || !known.local.every((address) => local.includes(address))))
      this.#hub.redial("the robot's address has changed");
  }
}
