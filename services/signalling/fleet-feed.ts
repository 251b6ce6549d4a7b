import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { CallLimit, holderOf } from "../../protocol/access/call-limit.ts";
import {
  type FleetRobot,
  FleetRobotSchema,
  type WatchFleetResponseSchema,
} from "../../protocol/gen/reins/v1/fleet_pb.ts";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import type { CallStream } from "../../protocol/rpc/call-stream.ts";
import { onAbort, pause } from "../../util/async/lifetime.ts";
import { mayReach } from "../shared/access/reach.ts";
import type { ServiceContext } from "../shared/service.ts";
import { hasPin, type Listing, pinIdOf } from "./listings.ts";
import type { OnlineRobots } from "./online-robots.ts";

const INTERVAL_MS = 500;
/** With the interval, this keeps messages under a second apart while the store is down. */
const STORE_WAIT_MS = 400;
const MAX_WATCHERS = 1000;

type Stream = CallStream<MessageInitShape<typeof WatchFleetResponseSchema>>;

/** A row is replaced when any of its `sources` changes, so rows compare by identity. */
interface Row {
  robot: FleetRobot;
  pinId: string | undefined;
  sources: unknown[];
}

interface Watcher {
  session: Session;
  stream: Stream;
  sent: Map<string, Row>;
  /** For the robots that its key names, while the hub does not know them. */
  neverSeen: Map<string, Row>;
}

/** Serves WatchFleet. The list is worked out once for all callers, and only while there is one. */
export class FleetFeed {
  readonly #context: Pick<ServiceContext, "knownRobots" | "pendingStops" | "signal">;
  readonly #online: Pick<OnlineRobots, "listings">;
  readonly #limit = new CallLimit(MAX_WATCHERS, "calls watch the fleet already");
  readonly #watchers = new Set<Watcher>();
  #rows = new Map<string, Row>();
  /** Undefined until the rows have been read, and again once nobody keeps them current. */
  #incomplete: boolean | undefined;
  #running = false;

  constructor(
    context: Pick<ServiceContext, "knownRobots" | "pendingStops" | "signal">,
    online: Pick<OnlineRobots, "listings">,
  ) {
    this.#context = context;
    this.#online = online;
  }

  watch(session: Session, stream: Stream): void {
    onAbort(stream.signal, this.#limit.take(holderOf(session)));
    const neverSeen = new Map<string, Row>();
    for (const id of session.robots)
      neverSeen.set(id, { robot: create(FleetRobotSchema, { id }), pinId: undefined, sources: [] });
    const watcher: Watcher = { session, stream, sent: new Map(), neverSeen };
    this.#watchers.add(watcher);
    onAbort(stream.signal, () => this.#watchers.delete(watcher));
    if (this.#incomplete !== undefined) this.#sendChanges(watcher);
    if (!this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    const { signal } = this.#context;
    this.#running = true;
    try {
      while (this.#watchers.size > 0 && !signal.aborted) {
        await this.#refresh();
        for (const watcher of this.#watchers) this.#sendChanges(watcher);
        await pause(INTERVAL_MS, signal);
      }
    } catch (error) {
      for (const { stream } of this.#watchers) stream.close(error);
    }
    this.#running = false;
    this.#incomplete = undefined;
  }

  async #refresh(): Promise<void> {
    const { knownRobots, pendingStops } = this.#context;
    const [{ listings, complete }, synced] = await Promise.all([
      this.#online.listings(STORE_WAIT_MS),
      knownRobots.sync(STORE_WAIT_MS),
    ]);
    const ids = new Set([...listings.keys(), ...knownRobots.keys(), ...pendingStops.keys()]);
    this.#rows = new Map([...ids].map((id) => [id, this.#rowOf(id, listings.get(id))]));
    this.#incomplete = !complete || !synced;
  }

  #rowOf(id: string, listing: Listing | undefined): Row {
    const { knownRobots, pendingStops } = this.#context;
    const silent = listing?.silent;
    const stop = pendingStops.get(id);
    const sources = [
      listing?.summary ?? knownRobots.get(id),
      listing?.pinId,
      silent,
      stop,
      stop !== undefined && pendingStops.isSaved(id),
    ];
    const earlier = this.#rows.get(id);
    if (earlier?.sources.every((source, index) => source === sources[index])) return earlier;

    const pendingStop = pendingStops.describe(id);
    if (listing) {
      const { drive, health, status } = listing.summary;
      const robot = create(FleetRobotSchema, {
        id,
        online: true,
        silent,
        drive,
        health,
        status,
        pendingStop,
      });
      return { robot, pinId: listing.pinId, sources };
    }
    const record = knownRobots.record(id);
    const lastSeen = record && {
      time: timestampFromMs(record.lastSeenMs),
      fix: record.fix,
      fixTime: record.fix && timestampFromMs(record.fix.timeMs),
      batteryPercent: record.batteryPercent,
    };
    return { robot: create(FleetRobotSchema, { id, lastSeen, pendingStop }), pinId: record?.pinId, sources };
  }

  /** A slow caller is passed over, and later gets only the newest row of each robot. */
  #sendChanges(watcher: Watcher): void {
    const { session, stream, sent } = watcher;
    if (stream.waiting > 0) return;
    const pinId = pinIdOf(session);
    const visible = new Map(watcher.neverSeen);
    for (const [id, row] of this.#rows) {
      if (mayReach(session, id) && hasPin(pinId, row.pinId)) visible.set(id, row);
      else visible.delete(id);
    }
    const robots = [...visible].filter(([id, row]) => sent.get(id) !== row).map(([, { robot }]) => robot);
    const removed = [...sent.keys()].filter((id) => !visible.has(id));
    watcher.sent = visible;
    stream.send({ robots, removed, incomplete: this.#incomplete });
  }
}
