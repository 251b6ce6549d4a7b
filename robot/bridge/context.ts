import type { DriveState } from "../../protocol/gen/reins/v1/drive_pb.ts";
import type { Health } from "../../protocol/gen/reins/v1/health_pb.ts";
import type { Manifest } from "../../protocol/gen/reins/v1/manifest_pb.ts";
import type { Fix } from "../../protocol/gen/reins/v1/status_pb.ts";
import type { Value } from "../../util/async/value.ts";
import type { Audit } from "../../util/audit-log.ts";
import type { Clock } from "../../util/clock.ts";
import type { Log } from "../../util/log.ts";
import type { HelpAsks } from "./help/help.ts";
import type { Hub } from "./link/hub.ts";
import type { Pin } from "./pin/pin.ts";

/** What the parts of a bridge share. */
export interface BridgeContext {
  id: string;
  /** This robot's own folder in the state folder. */
  folder: string;
  log: Log;
  audit: Audit;
  /** The robot's monotonic clock. */
  now: Clock;
  /** Aborts when the bridge closes, after every part's own `close`. */
  signal: AbortSignal;
  hubs: readonly Hub[];
  /** What encrypts the tracks, on a robot with a media passphrase. */
  mediaKey?: string;
  pin: Pin;
  /** The manifest that the hubs have. Changes made in one turn of the event loop arrive as one. */
  manifest: Value<Manifest>;
  /** Sets a part's own fields of the manifest. */
  offer(fields: Partial<Manifest>): void;
  /** Who drives and what is latched, for the hubs' lists of robots. */
  driveState: Value<DriveState | undefined>;
  /** The worst diagnostic and the battery, for those lists too. */
  health: Value<Health | undefined>;
  help: HelpAsks;
  /** The GPS fix that rides on the heartbeat. Whoever sets it also clears it when it is lost or old. */
  fix: Value<Fix | undefined>;
}
