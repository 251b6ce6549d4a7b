import type { Log } from "../../util/log.ts";
import type { StreamPort } from "../bridge/drive/streams.ts";
import type { CameraOptions, GraphRules, Help, Inspect, Motors, Robot, Twist } from "../index.ts";
import type { ObstacleSource } from "./messages/obstacles.ts";

/** What a robot file says of one channel, apart from its address. Unset fields are the adapter's to choose. */
export interface ChannelSettings {
  /** The message's type in the middleware, where it cannot be discovered. */
  type?: string;
  publish?: "none" | "shared";
  encoding?: string;
  delivery?: "reliable" | "latest" | "lossy";
  maxHz?: number;
  paced?: boolean;
  resendOnSubscribe?: boolean;
  params?: Record<string, unknown>;
  requiredScope?: string;
  moves?: boolean;
}

/** The robot file's `help` section, with addresses that lack their scheme. */
export interface HelpService {
  service: string;
  type?: string;
  /** For a request that holds none. */
  reason?: string;
  status?: string;
}

export interface AdapterContext {
  log: Log;
  /** Aborts when the process that opened the adapter stops. */
  signal: AbortSignal;
}

/**
 * One kind of middleware, in the bridge's working process. An address is what follows the scheme:
 * "/odom" for "ros2:/odom". A method that the middleware has no use for is left out, and
 * `reins check` says so. What an address names may appear late, or go and return.
 */
export interface Adapter {
  camera?(robot: Robot, name: string, address: string, options: CameraOptions): void;
  /** An address with * is a pattern: each match becomes a channel of its own. */
  rx?(robot: Robot, name: string, address: string, settings: ChannelSettings): void;
  tx?(robot: Robot, name: string, address: string, settings: ChannelSettings): void;
  /** Twists from a gamepad on the robot. */
  local?(address: string, listener: (twist: Twist) => void): void;
  /** The base's measured velocity. If `optional`, an address that carries none is passed over in silence. */
  odometry?(address: string, listener: (twist: Twist) => void, optional: boolean): void;
  /** Scans or clouds for the obstacle guard. */
  obstacles?(address: string, source: ObstacleSource): void;
  /** Measured positions, by the joint's name. */
  joints?(address: string, listener: (positions: Record<string, number>) => void): void;
  /** Reports whether the robot's navigation runs a goal, where the middleware tells. */
  navigating?(listener: (active: boolean) => void): void;
  /** Called at start and on every change of the emergency stop. */
  setLatched?(latched: boolean): void;
  /** Returns what cancels the goals at this address. */
  cancel?(address: string): () => void;
  /** Returns what sets a flag that late readers get too: the lock or the indicator. */
  flag?(address: string): (on: boolean) => void;
  /** Serves a service through which the robot's programs ask for help. */
  help?(help: Help, settings: HelpService): void;
  /** Offers the middleware's graph, and its log and diagnostics where it has them. */
  inspect?(inspect: Inspect, rules: GraphRules): void;
  close(): Promise<void>;
}

/** Opens the drive output, in the supervising process. `warn` reports trouble, with `away` if nothing reaches the base. */
export type OpenMotors = (
  address: string,
  context: AdapterContext & { watchdogMs: number; warn(warning: string, away?: boolean): void },
) => Promise<Motors>;

/** Opens the outputs of streams, by their names, in the supervising process. `away` says that nothing reaches a controller. */
export type OpenStreams = (
  context: AdapterContext & { watchdogMs: number; warn(name: string, warning: string, away: boolean): void },
) => Promise<Record<string, StreamPort>>;
