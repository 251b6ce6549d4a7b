import type { EventEmitter } from "node:events";
import { create } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import { streamOfferOf } from "../../../protocol/drive/stream-offers.ts";
import type { StreamSpec } from "../../../protocol/drive/streams.ts";
import type { Twist } from "../../../protocol/drive/twist.ts";
import { DriveOfferSchema, type DriveState } from "../../../protocol/gen/reins/v1/drive_pb.ts";
import { TeleopService } from "../../../protocol/gen/reins/v1/teleop_pb.ts";
import type { Motion } from "../../../protocol/permit/gate.ts";
import type { ReadonlyValue } from "../../../util/async/value.ts";
import type { BridgeContext } from "../context.ts";
import { Engine, type TeleopEvents } from "./engine.ts";
import { TeleopLink } from "./link.ts";
import { MotionReport } from "./motion-report.ts";
import { type ObstacleReading, ObstacleReadings } from "./obstacles.ts";
import { drivingOf, type TeleopOptions } from "./options.ts";
import { DrivePackets } from "./packets.ts";
import { Publishing } from "./publishing.ts";
import { offeredSettings, twistOf } from "./wire.ts";

export type { TeleopOptions } from "./options.ts";

/** The public API, `robot.drive`. */
export interface Drive {
  readonly state: ReadonlyValue<DriveState | undefined>;
  readonly events: EventEmitter<TeleopEvents>;
  /** Input from a gamepad on the robot. Repeat it while it is not neutral: it has a watchdog. */
  local(twist: Twist): void;
  /** The base's measured velocity. Give it at least twice a second, also at rest. */
  odometry(twist: Twist): void;
  /** Measured positions by the joint's name, some or all. A position stream needs its own at least twice a second. */
  joints(positions: Readonly<Record<string, number>>): void;
  /** Trouble with a stream's controller, for the cockpit to show. While it is `away`, the stream is refused. */
  warnStream(name: string, warning: string, away: boolean): void;
  /**
   * A scan or a cloud for the obstacle guard. It throws for one that cannot be used. A large one is read in
   * slices between other work: leave its buffer alone until the promise resolves.
   */
  obstacles(reading: ObstacleReading): Promise<void>;
  /** Whether the robot's own navigation runs a goal. Give it on every change. */
  navigating(active: boolean): void;
  /** Cancels the goal that was under way when an earlier run of the bridge died. */
  cancelOrphanedGoal(): void;
  /** While nothing reaches the base, nobody can drive. Afterwards every control starts from neutral. */
  setBaseAway(away: boolean): void;
  stop(by: string): void;
  emergencyStop(by: string): void;
  /** Throws if the latch stays. */
  resetEmergencyStop(by: string): void;
  /** Trouble with the drive output or the black box, for the cockpit to show. Empty clears it. */
  warn(warning: string, about?: "base" | "recorder"): void;
}

export interface Teleop extends Drive {
  /** What the gate needs to know about a session. */
  motion(sessionId: string): Motion;
  readonly publishing: Publishing;
  readonly streamSpecs: readonly StreamSpec[];
  readonly motionReport: MotionReport;
  /** Sends zero velocity if the robot moves. */
  close(): Promise<void>;
}

export function startTeleop(context: BridgeContext, options: TeleopOptions): Teleop {
  const driving = drivingOf(options);
  const { motors, settings, streams } = driving;
  const engine = new Engine(context, options, driving);
  const obstacles = new ObstacleReadings(settings, context.now, (event) => engine.step(event));
  const motionReport = new MotionReport(context.now);
  engine.events.on("output", ({ twist }) => motionReport.output(twist));
  const streamOffers = driving.streamSpecs.map(streamOfferOf);
  const offer = {
    ...offeredSettings(settings),
    streams: Object.keys(streams),
    streamOffers,
    noBase: !motors,
  };
  if (driving.drivable) context.offer({ drive: create(DriveOfferSchema, offer) });
  for (const hub of context.hubs) {
    const packets = new DrivePackets(context, engine, hub);
    hub.link("teleop", createClient(TeleopService, hub.transport).link, (line) => {
      const link = new TeleopLink(context, engine, hub, packets, line);
      return (response) => link.receive(response);
    });
  }

  return {
    state: context.driveState,
    events: engine.events,
    local: (twist) => void (motors && engine.step({ kind: "local", twist: twistOf(twist) })),
    odometry(twist) {
      engine.step({ kind: "odometry", twist: twistOf(twist) });
      motionReport.odometry(twistOf(twist));
    },
    obstacles: (reading) => obstacles.take(reading),
    navigating(active) {
      engine.step({ kind: "navigating", active });
      motionReport.navigating(active);
    },
    joints: (positions) => void engine.step({ kind: "joints", positions }),
    warnStream(name, warning, away) {
      engine.step({ kind: "stream_away", name, away });
      engine.warn(`controller of ${name}`, warning);
    },
    motionReport,
    cancelOrphanedGoal: () => void engine.step({ kind: "goal_orphaned" }),
    setBaseAway: (away) => engine.setBaseAway(away),
    stop: (by) => engine.stop(by, "", false),
    emergencyStop: (by) => engine.stop(by, "", true),
    resetEmergencyStop: (by) => engine.reset(by, context.now()),
    warn: (warning, about = "base") => engine.warn(about, warning),
    motion(sessionId) {
      engine.step({ kind: "tick" });
      const { driver, local, latchedBy } = engine.state;
      return { holdsLease: driver?.session === sessionId && !local, latched: latchedBy !== undefined };
    },
    publishing: new Publishing(engine),
    streamSpecs: driving.streamSpecs,
    close: () => engine.close(),
  };
}
