import { type Cause, cause } from "../../protocol/drive/causes.ts";
import { isPictureLive } from "../../protocol/drive/picture-age.ts";
import { MAX_STREAM_VALUES } from "../../protocol/drive/protocol.ts";
import { isFiniteTwist, isNeutral } from "../../protocol/drive/twist.ts";
import type { Command } from "./events.ts";
import { NeutralGate } from "./neutral-gate.ts";

export type Refusal = "order" | "invalid" | "stale" | "epoch" | "blocked" | "video" | "needs_neutral";

export interface SteeringConditions {
  epoch: number;
  /** The latch or the local gamepad shuts every remote driver out. */
  blocked: boolean;
  maxAgeMs: number;
  maxVideoAgeMs: number;
  streams: readonly string[];
}

/** The commands of one grant of the lease, and the verdict on each. */
export class Steering {
  readonly gate = new NeutralGate();
  /** What to tell the driver, until a command passes. */
  cause: Cause | undefined;
  /** When the last valid twist came. */
  validMs = 0;
  /** The newest twist that came, valid or not. */
  arrival = { sequence: 0, atMs: 0 };
  /** The driver has no picture. */
  readonly blind: boolean;
  /** The last sequence number applied, by stream. The twist's is under undefined. */
  readonly #marks = new Map<string | undefined, number>();
  /** From the newest fresh command. Undefined before the first, and for a driver with no picture. */
  #picture: { captureMs: number; maxAgeMs: number } | undefined;

  constructor(blind: boolean) {
    this.blind = blind;
    this.gate.close();
  }

  /** Whether the picture of the newest fresh command has grown too old. */
  isPictureOld(nowMs: number): boolean {
    return !!this.#picture && !isPictureLive(nowMs - this.#picture.captureMs, this.#picture.maxAgeMs);
  }

  /** Returns why the command is dropped, or undefined when it is to be applied. */
  judge(command: Command, conditions: SteeringConditions, nowMs: number): Refusal | undefined {
    const { sequence, action } = command;
    const isTwist = "twist" in action;
    const stream = isTwist ? undefined : action.stream;
    if (isTwist && sequence > this.arrival.sequence) this.arrival = { sequence, atMs: nowMs };
    if (sequence <= (this.#marks.get(stream) ?? -1)) return "order";
    if (!isUsable(action, conditions.streams)) return this.#refuseAndReport("invalid");
    const ageMs = nowMs - command.echoMs;
    if (!(ageMs >= 0 && ageMs <= conditions.maxAgeMs)) return this.#refuseAndReport("stale");
    if (command.epoch !== conditions.epoch) return "epoch";
    if (conditions.blocked) return "blocked";

    if (!this.blind) {
      this.#picture = {
        captureMs: command.frameCaptureMs ?? Number.NaN,
        maxAgeMs: conditions.maxVideoAgeMs,
      };
    }
    const pictureOld = this.isPictureOld(nowMs);
    if (!(isTwist && isNeutral(action.twist))) {
      if (pictureOld) return this.#refuseAndReport("video");
      if (this.gate.isClosed(nowMs)) {
        this.cause ??= cause("needs_neutral");
        return "needs_neutral";
      }
    }
    this.#marks.set(stream, sequence);
    this.cause = pictureOld ? cause("video") : undefined;
    if (isTwist) {
      this.validMs = nowMs;
      this.gate.open();
    }
    return undefined;
  }

  #refuseAndReport(refusal: "invalid" | "stale" | "video"): Refusal {
    this.cause = cause(refusal);
    return refusal;
  }
}

function isUsable(action: Command["action"], streams: readonly string[]): boolean {
  if ("twist" in action) return isFiniteTwist(action.twist);
  const { stream, values } = action;
  return streams.includes(stream) && values.length <= MAX_STREAM_VALUES && values.every(Number.isFinite);
}
