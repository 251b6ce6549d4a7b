/** What the supervising process and its working process say to each other, over Node's IPC channel. */

import type { Placement } from "../bridge/options.ts";
import type { RecordOptions } from "../record/record.ts";
import type { StreamOutput } from "../safety/events.ts";
import type { Output } from "../safety/guard.ts";
import type { DriveSettings } from "../safety/settings.ts";
import type { StreamSettings } from "../safety/stream-settings.ts";

export const ALIVE_MS = 500;

/** It holds keys, so it travels as a message and not as an argument. */
export interface WorkerOptions {
  config: unknown;
  placement: Omit<Placement, "log">;
  record: Omit<RecordOptions, "log"> | undefined;
  drive: DriveSettings | undefined;
  /** The streams that have axes, which the supervisor guards. */
  streams?: Record<string, StreamSettings>;
  noBase?: boolean;
  /** The zero velocity that the supervisor sent in place of the last working process, for the black box. */
  missed?: Output;
  /** Whether the last working process had a goal under way. */
  hadGoal?: boolean;
}

/** Trouble with the drive output. `away` says that nothing reaches the base. */
export interface BaseWarning {
  warning: string;
  away: boolean;
}

export type ToWorker =
  | { kind: "order"; order: WorkerOptions }
  | { kind: "echo"; output: Output }
  /** The motors have had the zero velocity that was sent at that time. */
  | { kind: "resting"; sentMs: number }
  | ({ kind: "warning" } & BaseWarning)
  | { kind: "stream_echo"; output: StreamOutput }
  | { kind: "stream_resting"; name: string; sentMs: number }
  | ({ kind: "stream_warning"; name: string } & BaseWarning)
  | { kind: "close" };

export type FromWorker =
  | { kind: "listening" }
  | { kind: "alive" }
  | { kind: "output"; output: Output; sentMs: number }
  | { kind: "stream"; output: StreamOutput; sentMs: number }
  | { kind: "goal"; underWay: boolean }
  | { kind: "ready"; url: string; pin: string }
  /** The bridge is over, and starting it again would not help. */
  | { kind: "over"; error?: string };
