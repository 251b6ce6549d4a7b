// SKELETON: to be replaced by its owner. Keep the names and meanings that others build on.
import { EventEmitter } from "node:events";
import type { Value } from "../../../lib/async/value.ts";
import type { DriveState } from "../../../lib/gen/reins/v1/drive_pb.ts";
import type { Motion } from "../../../lib/permit/gate.ts";
import type { BridgeContext } from "../context.ts";

export interface Twist {
  vx: number;
  vy: number;
  wz: number;
}

/** The way to a base. The daemon opens it in its supervising process. */
export interface Motors {
  /** `cause` is "command" for motion, and says why for a zero. */
  write(twist: Twist, cause: string): void;
  /** It can lose messages, so each zero is sent three times. */
  lossy?: boolean;
  close?(): void | Promise<void>;
}

export interface DriveOptions {
  write: Motors["write"];
  lossy?: boolean;
  maxLinear?: number;
  maxAngular?: number;
  boost?: number;
  watchdogMs?: number;
  publishHz?: number;
  maxAgeMs?: number;
  maxVideoAgeMs?: number;
  /** Refuse a driver with no picture, and Move. */
  needsPicture?: boolean;
  /** Further command streams. The callback gets undefined when one goes quiet. */
  streams?: Record<string, (values: number[] | undefined) => void>;
}

export interface TeleopOptions {
  /** A callback alone is short for `{ write }`. Without it the robot cannot be driven. */
  drive?: Motors["write"] | DriveOptions;
  /** Called on every Stop and emergency stop: cancel the robot's own goals here. */
  cancel?: () => void;
  /** Called at start and on every change: true while the emergency stop is latched. */
  lock?: (latched: boolean) => void;
}

export interface TeleopEvents {
  command: [{ driver: string; sequence: number; twist: Twist; refused?: string }];
  output: [{ twist: Twist; cause: string }];
  lease: [{ driver: string | undefined; cause: string }];
}

/** The public face, `robot.drive`. */
export interface Drive {
  readonly state: Value<DriveState | undefined>;
  readonly events: EventEmitter<TeleopEvents>;
  /** Input from a pad on the robot. */
  local(twist: Twist): void;
  stop(by: string): void;
  emergencyStop(by: string): void;
  /** Trouble with the drive output, for the cockpit to show. Empty clears it. */
  warn(warning: string): void;
}

export interface Teleop extends Drive {
  /** What the gate needs to know about a session. `takenByOther` is for channels marked `moves`. */
  motion(sessionId: string): Motion & { takenByOther: string | undefined };
  /** Sends the zero if the robot moves. */
  close(): Promise<void>;
}

export function startTeleop(context: BridgeContext, _options: TeleopOptions): Teleop {
  const motion = () => ({ holdsLease: false, latched: false, takenByOther: undefined });
  const none = (): void => {};
  const drive = { state: context.driveState, events: new EventEmitter<TeleopEvents>(), motion };
  return { ...drive, local: none, stop: none, emergencyStop: none, warn: none, close: async () => {} };
}
