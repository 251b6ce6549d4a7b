/** Between the messages of drive.proto and the safety core's own types. */
import { create } from "@bufbuild/protobuf";
import { footprintOf } from "../../../protocol/drive/footprint.ts";
import { type Twist, ZERO } from "../../../protocol/drive/twist.ts";
import type { Camera } from "../../../protocol/gen/reins/v1/camera_pb.ts";
import {
  type DriveState,
  DriveStateSchema,
  type Command as WireCommand,
} from "../../../protocol/gen/reins/v1/drive_pb.ts";
import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";
import type { Caller, Command, SafetyState } from "../../safety/events.ts";
import type { DriveSettings } from "../../safety/settings.ts";

export function twistOf({ vx, vy, wz }: Twist = ZERO): Twist {
  return { vx, vy, wz };
}

/** Undefined for a command that asks for nothing. A camera left out is the first. */
export function commandOf(wire: WireCommand, cameras: Camera[]): Command | undefined {
  const { generation, sequence, epoch, echoMs, frameCaptureMs, creep, action } = wire;
  if (action.case === undefined) return undefined;
  const camera = wire.camera ? cameras.find(({ name }) => name === wire.camera) : cameras[0];
  return {
    generation,
    sequence,
    epoch,
    echoMs,
    frameCaptureMs: camera && frameCaptureMs,
    camera: camera?.name,
    creep,
    action:
      action.case === "twist"
        ? { twist: twistOf(action.value) }
        : { stream: action.value.name, values: action.value.values },
  };
}

/** The settings as the manifest gives them. */
export function offeredSettings({ footprint, ...rest }: DriveSettings) {
  return { ...rest, footprint: footprint === undefined ? undefined : footprintOf(footprint) };
}

/** A stop with a bare key has no session of its own, so the key stands for its holder. */
export function principalOf({ id, origin }: Session): string {
  return origin.case === "keyId" ? origin.value : id;
}

export function driverOf({ name, session, viewerId, person }: Caller) {
  return { name, sessionId: session, viewerId, program: !person };
}

export function stateOf(
  { driver, latchedBy, goal, takeover, ...rest }: SafetyState,
  warning: string,
): DriveState {
  const latch = latchedBy === undefined ? undefined : { by: latchedBy };
  return create(DriveStateSchema, {
    ...rest,
    driver: driver && driverOf(driver),
    goal: goal && { ...goal, name: goal.sender.name, sessionId: goal.sender.session },
    takeover: takeover && { ...takeover, program: takeover.program.name },
    latch,
    warning,
  });
}
