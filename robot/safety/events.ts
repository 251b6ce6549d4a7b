/** What goes into the safety core, and what it asks for in return. */
import type { Cause, CauseCode } from "../../protocol/drive/causes.ts";
import type { Twist } from "../../protocol/drive/twist.ts";
import type { AssistReport } from "./assists/limit.ts";
import type { Surroundings } from "./assists/surroundings.ts";
import type { BaseCondition } from "./base.ts";

/** One open Drive or Move call. */
export interface Caller {
  /** Names the call among all that this robot has. */
  id: string;
  /** The SFU participant whose packets count as this call's, if there is one. */
  sfu?: string;
  session: string;
  /** The key or the PIN session behind it, which is all that a stop is known by. */
  principal: string;
  name: string;
  viewerId: string;
  /** A person is at the controls. Every other caller is a program. */
  person?: boolean;
  /** The most that the length of (vx, vy) may be for this caller's key, in m/s, boost included. */
  maxSpeed?: number;
}

export interface Command {
  generation: bigint;
  sequence: number;
  epoch: number;
  echoMs: number;
  /** When the frame on the driver's main view was taken. */
  frameCaptureMs?: number;
  /** The camera that took it. */
  camera?: string;
  /** Crawl, also where the obstacle guard would stop. */
  creep?: boolean;
  action: { twist: Twist } | { stream: string; values: number[] };
}

export interface Acquire {
  kind: "acquire";
  caller: Caller;
  blind: boolean;
  contest: "none" | "ask" | "take";
}

export interface Move {
  kind: "move";
  caller: Caller;
  twist: Twist;
  durationMs: number;
  /** The robot's clock, which the hub asked for after the call came, and how long that took. */
  echoMs: number;
  waitedMs: number;
}

export interface Stop {
  kind: "stop";
  by: string;
  principal: string;
  emergency: boolean;
}

/** An attempt on a channel or a method marked `moves`. It may go ahead unless `publish_refused` comes back. */
export interface Publish {
  kind: "publish";
  session: string;
  /** A program on the robot, which another's lease does not shut out. */
  onRobot?: boolean;
}

export interface Goal {
  /** Rises with each. */
  id: number;
  sender: { session: string; name: string };
  channel: string;
}

export type AutonomyEvent =
  /** An admitted publish is being handed to the robot. */
  | { kind: "goal"; goal: Goal }
  | { kind: "goal_answered"; id: number; taken: boolean }
  /** The robot reports that the goal's motion is over. */
  | { kind: "goal_ended"; id: number }
  /** The session or its key was ended, which is more than having gone away. */
  | { kind: "owner_ended"; session: string }
  /** The bridge before this one died during a goal, whose owner is now unknown. */
  | { kind: "goal_orphaned" }
  | { kind: "navigating"; active: boolean }
  | { kind: "odometry"; twist: Twist };

/** What a gripper's joint was last given, and where it was then. The gap between the two is its grip. */
export interface Grip {
  stream: string;
  axis: string;
  setpoint: number;
  position: number;
}

export type StreamEvent =
  /** Measured positions, by the joint's name. */
  | { kind: "joints"; positions: Readonly<Record<string, number>> }
  /** Whether nothing reaches the stream's controller. */
  | { kind: "stream_away"; name: string; away: boolean };

/** `cause` is "command" for what a driver asked. Otherwise the values are what the stream's stop sends. */
export interface StreamOutput {
  name: string;
  values: number[];
  cause: string;
}

export interface StreamStatus {
  output: number[];
  measured: number[];
}

export type Event =
  | { kind: "tick" }
  | Acquire
  | Move
  | Stop
  | Publish
  | AutonomyEvent
  | StreamEvent
  | { kind: "base"; condition: BaseCondition }
  /** With `echoMs`, it shows only that the call was alive at that time. */
  | { kind: "heartbeat"; id: string; echoMs?: number }
  | { kind: "answer"; id: string; give: boolean }
  | { kind: "hand_back"; id: string }
  | { kind: "gone"; id: string; cause: Cause }
  /** `from` is a call's id or an SFU participant, as the transport names it. */
  | { kind: "command"; from: string; command: Command }
  | { kind: "local"; twist: Twist }
  | { kind: "surroundings"; sensor: string; surroundings: Surroundings; takenMs: number }
  /** `echoMs` is the robot's clock at some time after the reset was asked for. */
  | { kind: "reset"; echoMs: number }
  | { kind: "shutdown" };

export interface Beacon extends AssistReport {
  generation: bigint;
  epoch: number;
  clockMs: number;
  lastSequence: number;
  heldMs: number;
  cause: Cause | undefined;
  needsNeutral: boolean;
  output: Twist;
  streams: StreamStatus[];
}

export type Effect =
  | { kind: "output"; twist: Twist; cause: string }
  /** Without values, the stream has gone quiet. */
  | { kind: "stream"; name: string; values?: number[] }
  /** For a stream that has axes, beside its `stream` effect. */
  | ({ kind: "stream_output" } & StreamOutput)
  /** Cancel every goal that the robot has. */
  | { kind: "cancel"; cause: CauseCode }
  | { kind: "publish_refused"; cause: Cause }
  | { kind: "latch"; by: string | undefined }
  /** A person has taken over or handed back, which a restart must not undo. */
  | { kind: "takeover"; takeover: Takeover }
  /** The driver has begun to creep where the obstacle guard allows less. */
  | { kind: "crept"; by: Caller }
  | { kind: "granted"; to: Caller; generation: bigint }
  | { kind: "freed"; from: Caller; cause: Cause }
  | { kind: "asked" | "no_longer_asked"; holder: Caller; asker: Caller }
  /** The call is over: refused if it never began. */
  | { kind: "ended" | "refused"; to: Caller; cause: Cause }
  | { kind: "beacon"; to: Caller; beacon: Beacon }
  /** A twist from the holder, and why it was dropped if it was. */
  | { kind: "judged"; from: Caller; sequence: number; twist: Twist; refused: string | undefined };

export type Emit = (effect: Effect) => void;

export interface GoalState extends Omit<Goal, "id"> {
  /** The robot's navigation or odometry shows that it is under way. */
  following: boolean;
}

export interface AutonomyState {
  goal: GoalState | undefined;
  /** The sessions whose end cancels a goal. */
  goalOwners: string[];
  movingByItself: boolean;
  alarm: Cause | undefined;
}

/** A person took the lease from a program. `by` is that person or, once handed back, whoever did so. */
export interface Takeover {
  program: Pick<Caller, "name" | "session">;
  by: string;
  handedBack: boolean;
}

export interface SafetyState extends AutonomyState {
  takeover: Takeover | undefined;
  driver: Caller | undefined;
  latchedBy: string | undefined;
  local: boolean;
  lastStop: Cause | undefined;
  epoch: number;
}
