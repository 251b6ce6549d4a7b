import type { ServiceImpl } from "@connectrpc/connect";
import type { Secrets } from "../../protocol/access/secrets.ts";
import type { Tokens } from "../../protocol/access/tokens.ts";
import type { Audit } from "../../util/audit-log.ts";
import type { Log } from "../../util/log.ts";
import type { Bans } from "./access/bans.ts";
import type { Keyring } from "./access/keyring.ts";
import type { Directory } from "./directory.ts";
import type { KnownRobots } from "./fleet/known-robots.ts";
import type { PendingStops } from "./fleet/pending-stops.ts";
import type { HelpSettings } from "./help-settings.ts";
import type { MapTiles } from "./map-tiles.ts";
import type { Metrics } from "./metrics.ts";
import type { Peers } from "./peers.ts";
import type { SERVICES, ServiceName } from "./service-names.ts";
import type { SharedStore, Store } from "./store/store.ts";

/** All that a service gets from the process that runs it. */
export interface ServiceContext {
  name: ServiceName;
  log: Log;
  audit: Audit;
  metrics: Metrics;
  /** Aborts when the hub shuts down. */
  signal: AbortSignal;
  stateDir: string;
  store: Store;
  /** The same store, on a hub that has Valkey. */
  sharedStore: SharedStore | undefined;
  /** On a robot's own hub: that robot, and its part of the state folder. */
  ownRobot: { id: string; folder: string } | undefined;
  /** The hub's --public-url, or else its first address. Undefined where this process cannot know it. */
  urlForRobots(): string | undefined;
  directory: Directory;
  knownRobots: KnownRobots;
  pendingStops: PendingStops;
  peers: Peers;
  secrets: Secrets;
  tokens: Tokens;
  keyring: Keyring;
  bans: Bans;
  /** LiveKit's private HTTP address, or undefined on a hub without WebRTC. */
  livekitUrl: string | undefined;
  help: HelpSettings;
  mapTiles: MapTiles;
  /** For the encoder farm: the most tracks that one worker encodes, and the hosts and ranges it may pull from. */
  farm: { cameras?: number; pull?: string[] };
}

export type Service<Name extends ServiceName> = (
  context: ServiceContext,
) => ServiceImpl<(typeof SERVICES)[Name]>;
