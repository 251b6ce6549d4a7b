import { TICKS_PER_MS } from "../../protocol/video/timestamp.ts";

/** A lead that is silent this long gives way. A driver keeps it longer, so that an outage does not fill their link. */
const SILENT_MS = { viewer: 750, driver: 4000 };
const FORGET_MS = 15_000;
/** A viewer this far behind the lead, for this long, cannot keep up. */
const LAG_MS = 400;
const LAGGING_FOR_MS = 900;
/** A newcomer waits for a keyframe first. */
const FIRST_FRAME_MS = 3000;
/** How long a slow viewer stays on the small rendition. It doubles each time, since a try that fails freezes its picture. */
const SLOW_MS = { first: 60_000, most: 600_000 };
/** Without a driver, a lead whose link has been narrow this long gives way to a viewer with a link this much wider. */
const NARROW_FOR_MS = 2000;
const WIDER = 1.5;

/** Which of a camera's renditions. */
export interface Kind {
  small: boolean;
  jpeg: boolean;
}

/** One page's view of one rendition. */
export interface Watch extends Kind {
  viewer: string;
  /** Through the router and not the SFU. */
  relayed: boolean;
}

interface Viewer {
  heardMs: number;
  /** The ways by which it takes a main rendition, each with when it was last level with the lead. */
  levelMs: Map<string, number>;
  /** What its link carried when it last led, if that was narrow. */
  bitrate: number;
  slowUntilMs: number;
  slowMs: number;
}

interface Lead {
  viewer: string;
  heardMs: number;
  timestamp: number;
  /** When its link last carried all that was sent. */
  wideMs: number;
}

const kindKey = ({ small, jpeg }: Kind): string => `${small} ${jpeg}`;
const wayKey = ({ jpeg, relayed }: Watch): string => `${jpeg} ${relayed}`;

/** Decides whose link each rendition of one camera follows, which is its lead, and who must take the small one. */
export class Audience {
  /** The viewer with the drive lease. */
  driver: string | undefined;
  readonly #viewers = new Map<string, Viewer>();
  readonly #leads = new Map<string, Lead>();
  #sweptMs = 0;

  leadOf(kind: Kind, nowMs: number): string | undefined {
    const lead = this.#leads.get(kindKey(kind));
    return lead && nowMs - lead.heardMs < FORGET_MS ? lead.viewer : undefined;
  }

  /** `timestamp` is that of the newest frame that the viewer has. */
  hear(watch: Watch, timestamp: number | undefined, nowMs: number): void {
    if (nowMs - this.#sweptMs > FORGET_MS) {
      this.#sweptMs = nowMs;
      this.keepOnly((id) => nowMs - (this.#viewers.get(id)?.heardMs ?? 0) < FORGET_MS);
    }
    const viewer = this.#viewers.get(watch.viewer) ?? newViewer();
    this.#viewers.set(watch.viewer, Object.assign(viewer, { heardMs: nowMs }));
    let lead = this.#leads.get(kindKey(watch));
    if (!lead || this.#outranks(watch.viewer, lead, nowMs)) {
      lead = { viewer: watch.viewer, heardMs: nowMs, timestamp: 0, wideMs: nowMs };
      this.#leads.set(kindKey(watch), lead);
    }
    const leads = lead.viewer === watch.viewer;
    if (leads) Object.assign(lead, { heardMs: nowMs, timestamp: timestamp ?? lead.timestamp });
    if (watch.small) return;

    const level =
      leads || (timestamp !== undefined && ((lead.timestamp - timestamp) | 0) < LAG_MS * TICKS_PER_MS);
    viewer.levelMs.set(
      wayKey(watch),
      level ? nowMs : (viewer.levelMs.get(wayKey(watch)) ?? nowMs + FIRST_FRAME_MS),
    );
    if (nowMs - Math.max(...viewer.levelMs.values()) >= LAGGING_FOR_MS) this.markSlow(watch.viewer, nowMs);
  }

  /** For a viewer whose reports go elsewhere, so that it is not forgotten to be slow. */
  keep(id: string, nowMs: number): void {
    const viewer = this.#viewers.get(id);
    if (viewer) viewer.heardMs = nowMs;
  }

  markSlow(id: string, nowMs: number): void {
    const viewer = this.#viewers.get(id);
    if (!viewer || nowMs < viewer.slowUntilMs) return;
    viewer.slowUntilMs = nowMs + viewer.slowMs;
    viewer.slowMs = Math.min(2 * viewer.slowMs, SLOW_MS.most);
  }

  end(watch: Watch): void {
    const ways = this.#viewers.get(watch.viewer)?.levelMs;
    if (!watch.small) ways?.delete(wayKey(watch));
    const goesOn = !watch.small && ways?.has(wayKey({ ...watch, relayed: !watch.relayed }));
    if (!goesOn && this.#leads.get(kindKey(watch))?.viewer === watch.viewer)
      this.#leads.delete(kindKey(watch));
  }

  keepOnly(isPresent: (viewer: string) => boolean): void {
    for (const viewer of this.#viewers.keys()) if (!isPresent(viewer)) this.#viewers.delete(viewer);
    for (const [key, { viewer }] of this.#leads) if (!this.#viewers.has(viewer)) this.#leads.delete(key);
  }

  /** Notes what the lead's own link carries, or with Infinity that it carries all that is sent. */
  measured(kind: Kind, bitrate: number, nowMs: number): void {
    const lead = this.#leads.get(kindKey(kind));
    const viewer = lead && this.#viewers.get(lead.viewer);
    if (!viewer || kind.small) return;
    if (bitrate === Infinity) lead.wideMs = nowMs;
    if (bitrate === Infinity || nowMs - lead.wideMs >= NARROW_FOR_MS) viewer.bitrate = bitrate;
  }

  /** For a viewer who cannot keep up, or for whom the robot would send a second main rendition beside the driver's. */
  mustUseSmall(watch: Watch, nowMs: number): boolean {
    if (watch.viewer === this.driver) return false;
    const driverWays = this.#viewers.get(this.driver ?? "")?.levelMs;
    if (driverWays?.size && !driverWays.has(wayKey(watch))) return true;
    const lead = this.leadOf({ small: false, jpeg: watch.jpeg }, nowMs) ?? watch.viewer;
    return lead !== watch.viewer && nowMs < (this.#viewers.get(watch.viewer)?.slowUntilMs ?? 0);
  }

  #outranks(viewer: string, lead: Lead, nowMs: number): boolean {
    if (viewer === lead.viewer) return false;
    const silentMs = nowMs - lead.heardMs;
    if (lead.viewer === this.driver) return silentMs > SILENT_MS.driver;
    const bitrateOf = (id: string): number => this.#viewers.get(id)?.bitrate ?? 0;
    return (
      viewer === this.driver ||
      silentMs > SILENT_MS.viewer ||
      bitrateOf(viewer) > WIDER * bitrateOf(lead.viewer)
    );
  }
}

function newViewer(): Viewer {
  return { heardMs: 0, levelMs: new Map(), bitrate: Infinity, slowUntilMs: 0, slowMs: SLOW_MS.first };
}
