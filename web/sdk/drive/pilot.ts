import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { RESUME_MS } from "../../../lib/drive/protocol.ts";
import { type Beacon, type Command, CommandSchema } from "../../../lib/gen/reins/v1/drive_pb.ts";
import { type Intent, NEUTRAL } from "./intent.ts";
import { RoundTrip } from "./round-trip.ts";
import type { Cause, Feedback } from "./types.ts";

/** Three beacons in a row are missing. */
const QUIET_MS = 170;

type Action = MessageInitShape<typeof CommandSchema>["action"];

export interface PilotOptions {
  generation: bigint;
  maxAgeMs: number;
  watchdogMs: number;
  intent: Intent;
  now(): number;
  shown(): { camera: string; captureMs: number } | undefined;
  send(command: Command, path: Feedback["path"]): void;
}

/** The driver's side of one lease: beacons and intent go in, commands come out. It does no I/O. */
export class Pilot {
  readonly #options: PilotOptions;
  readonly #roundTrip = new RoundTrip();
  /** By stream; the twist's is under undefined. */
  readonly #sequences = new Map<string | undefined, number>();
  #beacon: Beacon | undefined;
  #heardMs = Number.NEGATIVE_INFINITY;
  #heardOnSfuMs = Number.NEGATIVE_INFINITY;
  /** Since when something has been held that the robot would not yet take. */
  #heldBackMs: number | undefined;

  constructor(options: PilotOptions) {
    this.#options = options;
  }

  /** Undefined until the first beacon. */
  get feedback(): Feedback | undefined {
    if (!this.#beacon) return undefined;
    const { vx, vy, wz } = this.#beacon.output ?? NEUTRAL;
    return {
      cause: this.#cause(),
      output: { vx, vy, wz },
      roundTripMs: this.#roundTrip.ms,
      path: this.#path,
    };
  }

  hear(beacon: Beacon, path: Feedback["path"]): void {
    const { generation, intent, now } = this.#options;
    if (beacon.generation !== generation) return;
    if (path === "webrtc") this.#heardOnSfuMs = now();
    const last = this.#beacon;
    if (last && beacon.clockMs <= last.clockMs) return;
    this.#dropStaleIntent();
    this.#beacon = beacon;
    this.#heardMs = now();
    this.#roundTrip.answered(beacon.lastSequence, beacon.heldMs, now());
    const newEpoch = beacon.epoch !== last?.epoch;
    const newDemand = beacon.needsNeutral !== last?.needsNeutral;
    if (beacon.needsNeutral && (newEpoch || newDemand)) intent.interrupt();
    if (newEpoch || newDemand) this.send();
  }

  /** Call it on every change of intent, and at the robot's rate. */
  send(): void {
    const { intent, now, watchdogMs } = this.#options;
    if (!this.#beacon) return;
    this.#dropStaleIntent();
    // With no word from the robot, a link that is cut one way only must not keep it moving.
    const neutralOnly = this.#beacon.needsNeutral || now() - this.#heardMs >= watchdogMs;
    const twist = neutralOnly ? NEUTRAL : intent.twist.get();
    this.#roundTrip.sent(this.#emit(undefined, { case: "twist", value: twist }), now());
    if (neutralOnly) return;
    for (const [name, values] of intent.streams.get()) {
      this.#emit(name, { case: "stream", value: { name, values } });
    }
  }

  get #path(): Feedback["path"] {
    return this.#options.now() - this.#heardOnSfuMs < RESUME_MS ? "webrtc" : "hub";
  }

  /** A press may wait one round trip for the robot to take the neutral. Any longer, and it would surprise. */
  #dropStaleIntent(): void {
    const { intent, maxAgeMs, now } = this.#options;
    if (intent.idle || !this.#beacon?.needsNeutral) this.#heldBackMs = undefined;
    else this.#heldBackMs ??= now();
    const waitedMs = now() - (this.#heldBackMs ?? now());
    if (!intent.idle && (waitedMs > maxAgeMs || now() - this.#heardMs >= RESUME_MS)) intent.interrupt();
  }

  #emit(stream: string | undefined, action: Action): number {
    const { generation, shown, send } = this.#options;
    const sequence = (this.#sequences.get(stream) ?? 0) + 1;
    this.#sequences.set(stream, sequence);
    const frame = shown();
    const command = create(CommandSchema, {
      generation,
      sequence,
      epoch: this.#beacon?.epoch,
      echoMs: this.#beacon?.clockMs,
      frameCaptureMs: frame?.captureMs,
      camera: frame?.camera,
      action,
    });
    send(command, this.#path);
    return sequence;
  }

  #cause(): Cause | undefined {
    if (this.#options.now() - this.#heardMs > QUIET_MS) {
      return {
        code: "no_beacon",
        message: "Nothing comes from the robot. If the link is down, it stops by itself.",
      };
    }
    const cause = this.#beacon?.cause;
    return cause && { code: cause.code, message: cause.message };
  }
}
