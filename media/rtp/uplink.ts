import type { Arrival } from "../rate/rate-control.ts";
import type { Report } from "./feedback.ts";
import type { Packet } from "./packets.ts";

const MAX_UNREPORTED = 8192;
/** Loss is averaged over about this many packets. */
const LOSS_PACKETS = 200;
/** Each packet is sent as often as it takes for no more than this share to be lost, up to the most. */
const TOLERATED_LOSS = 0.025;
const MAX_COPIES = 3;

/** What the SFU's transport-wide reports say of the way to it: when frames came, and how many packets did not. */
export class Uplink {
  /** By counter. */
  readonly #unreported: { packet: Packet; resent: boolean }[] = [];
  /** How many copies of a packet are on their way. It is left out once one has come. */
  readonly #underway = new WeakMap<Packet, number>();
  #counter = 0;
  #loss = 0;

  /**
   * How often to send each packet. The SFU takes no error correction, and asking for a lost packet takes a round
   * trip that may itself be lost.
   */
  get copies(): number {
    let copies = 1;
    while (this.#loss ** copies > TOLERATED_LOSS && copies < MAX_COPIES) copies++;
    return copies;
  }

  /** Notes a packet that goes now, and returns its counter. */
  sent(packet: Packet, resent: boolean): number {
    if (this.#unreported.push({ packet, resent }) > MAX_UNREPORTED) this.#unreported.shift();
    if (!resent || this.#underway.has(packet))
      this.#underway.set(packet, (this.#underway.get(packet) ?? 0) + 1);
    return this.#counter++;
  }

  /** `lost` are the packets of which no copy has come. The SFU asks for them too, but slowly when a request is lost. */
  hear({ counter, arrivalsMs }: Report): { arrivals: Arrival[]; lost: Packet[] } {
    const start = ((counter - (this.#counter - this.#unreported.length)) << 16) >> 16;
    const [arrivals, lost]: [Arrival[], Packet[]] = [[], []];
    for (const [index, { packet, resent }] of this.#unreported
      .splice(0, start + arrivalsMs.length)
      .entries()) {
      // The report on these was itself lost.
      if (index < start) continue;
      const arrivalMs = arrivalsMs[index - start];
      this.#loss += ((arrivalMs === undefined ? 1 : 0) - this.#loss) / LOSS_PACKETS;
      const copies = this.#underway.get(packet);
      if (arrivalMs !== undefined) {
        this.#underway.delete(packet);
        if (packet.last && !resent) arrivals.push({ timestamp: packet.ticks >>> 0, arrivalMs });
      } else if (copies !== undefined) {
        this.#underway.set(packet, copies - 1);
        if (copies === 1) lost.push(packet);
      }
    }
    return { arrivals, lost };
  }
}
