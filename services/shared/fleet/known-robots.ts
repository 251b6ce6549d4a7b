import { z } from "zod";
import { Value } from "../../../util/async/value.ts";
import type { Store } from "../store/store.ts";
import { MirroredTable, parseEntry } from "./mirrored-table.ts";

const LAST_SAVE_WAIT_MS = 1000;

const StoredFix = z.object({
  latitude: z.number(),
  longitude: z.number(),
  headingDeg: z.number().optional(),
  accuracyM: z.number().optional(),
  timeMs: z.number(),
});

/** What the hub remembers of a robot. */
const RobotRecord = z.object({
  lastSeenMs: z.number(),
  fix: StoredFix.optional().catch(undefined),
  batteryPercent: z.number().optional().catch(undefined),
  /** A session that came from another PIN is not told where the robot was. */
  pinId: z.string().optional().catch(undefined),
});
export type RobotRecord = z.infer<typeof RobotRecord>;

/** Every robot that has connected to this hub, until an admin forgets it. Signalling adds them. */
export class KnownRobots extends MirroredTable {
  /** True once the hub is about to shut down: the last chance to save a record. */
  readonly closing = new Value(false);

  constructor(store: Store, signal: AbortSignal) {
    super(
      store.durable("known-robots", () => ""),
      signal,
    );
  }

  /** Undefined for an unknown robot. A robot whose record is damaged has none either, but is still among `keys`. */
  record(robot: string): RobotRecord | undefined {
    return RobotRecord.safeParse(parseEntry(this.get(robot))).data;
  }

  save(robot: string, record: RobotRecord): void {
    this.put(robot, JSON.stringify(record));
  }

  /** Gives the records of online robots a second to be stored. */
  async close(): Promise<void> {
    this.closing.set(true);
    await this.sync(LAST_SAVE_WAIT_MS);
  }
}
