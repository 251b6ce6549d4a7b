import type { Point, Pose } from "../../../protocol/drive/arc.ts";
import type { Twist } from "../../../protocol/drive/twist.ts";
import type { DriveState } from "../../../protocol/gen/reins/v1/drive_pb.ts";
import type { ReadonlyValue } from "../../../util/async/value.ts";

export type { Twist };

/** Why the robot stopped or refused: a stable code, and a sentence for the driver. */
export interface Cause {
  code: string;
  message: string;
}

/** Whether this page has the lease, or is asking for it. */
export type Control =
  /** `cause` says why the last try or lease ended, unless this page gave it up. */
  | { state: "none"; cause?: Cause }
  /** `holder` has been asked to hand over. */
  | { state: "asking"; holder?: string }
  /** `askedBy` wants the lease: call `answer`. */
  | { state: "driving"; askedBy?: string };

/** The transport that carries commands. */
export type Path = "webrtc" | "hub";

/** The assist that makes the output less than the command. */
export interface Limit {
  /** A stable name, such as "obstacle" or "delay". */
  assist: string;
  message: string;
  /** What it multiplies the command by. Zero holds the robot. */
  scale: number;
  /** What is in the way, in the base's frame. */
  obstacle?: Point;
}

/** The robot's own estimate of its motion at `clockMs`. */
export interface Motion {
  clockMs: number;
  /** It drifts: only its change means anything. */
  pose: Pose;
  velocity: Twist;
  /** How far it would go if it were stopped now. */
  stoppingM: number;
}

/** What the robot tells its driver. */
export interface Feedback {
  /** Absent while the robot follows commands. */
  cause: Cause | undefined;
  /** What the motors were last given. */
  output: Twist;
  limit: Limit | undefined;
  motion: Motion | undefined;
  /** For each stream that has axes, by name: what its output was last given, and where its joints are. Either is empty while unknown. */
  streams: Record<string, { output: number[]; measured: number[] } | undefined>;
  /** From a command to the robot and back. */
  roundTripMs: number | undefined;
  path: Path;
}

/** This page's last stop. */
export type StopReport = { emergency: boolean } & (
  | { state: "asked" }
  | { state: "confirmed" }
  /**
   * An emergency stop is then `resending` until the robot confirms it, unless the hub has refused it.
   * `keptByHub` says that the hub has stored it, and latches the robot on its return with or without this page.
   */
  | { state: "failed"; reason: string; resending?: boolean; keptByHub?: boolean }
);

export interface TakeOptions {
  /** When someone else drives: ask them, or as an admin take over. By default, be refused. */
  contest?: "ask" | "take";
  /** Drive with no picture on the screen. The default is true only for a robot with no camera. */
  blind?: boolean;
  /** A program drives, and any person takes over from it at once. The default is true outside a browser's page. */
  program?: boolean;
}

/** One source of twists, such as a keyboard. */
export interface Input {
  /** After an interruption it counts for nothing until it has been neutral. */
  set(twist: Twist): void;
  /** While any input creeps, the robot crawls and does not stop for obstacles. An interruption ends it. */
  creep(held: boolean): void;
  close(): void;
}

export interface Drive {
  /** Who drives and what is latched. Undefined while that is unknown. */
  readonly state: ReadonlyValue<DriveState | undefined>;
  readonly control: ReadonlyValue<Control>;
  /** Defined while this page drives. It changes 20 times a second. */
  readonly feedback: ReadonlyValue<Feedback | undefined>;
  /** What the inputs ask for. */
  readonly commanded: ReadonlyValue<Twist>;
  /** What the further command streams are asked for, by name. One at its neutral is left out. */
  readonly commandedStreams: ReadonlyValue<ReadonlyMap<string, readonly number[]>>;
  readonly lastStop: ReadonlyValue<StopReport | undefined>;

  /** Resolves once this page drives, or rejects with the reason. Nothing else ever takes control. */
  take(options?: TakeOptions): Promise<void>;
  /** Gives up control, or stops asking for it. */
  release(): void;
  /** After a takeover, gives up control and lets programs drive again. Resolves once the robot has confirmed it. */
  handBack(): Promise<void>;
  /** Answers whoever asks for control. */
  answer(give: boolean): void;

  /** Drives until the next call. After any stop it must be called with zeros before it counts again. */
  set(twist: Partial<Twist>): void;
  /** A further source. `onInterrupt` is called when a stop, a blur or a lost link drops what it held. */
  input(onInterrupt?: () => void): Input;
  /** Repeats values on one of the robot's further command streams. Undefined is its neutral. */
  stream(name: string, values: number[] | undefined): void;
  /** Drives for at most 5 s, timed by the robot. Resolves with why the move ended. */
  move(twist: Partial<Twist>, durationMs: number): Promise<Cause | undefined>;

  /** Both go by every path, and resolve with the outcome. They never reject. */
  stop(): Promise<StopReport>;
  emergencyStop(): Promise<StopReport>;
  /** Clears the emergency stop. */
  reset(): Promise<void>;
}
