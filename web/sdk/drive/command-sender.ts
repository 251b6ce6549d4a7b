import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { cause } from "../../../protocol/drive/causes.ts";
import { RESUME_MS } from "../../../protocol/drive/protocol.ts";
import { ZERO } from "../../../protocol/drive/twist.ts";
import { type Beacon, type Command, CommandSchema } from "../../../protocol/gen/reins/v1/drive_pb.ts";
import type { Intent } from "./intent.ts";
import { RoundTrip } from "./round-trip.ts";
import type { Cause, Feedback, Path } from "./types.ts";

/** Three beacons in a row are missing. */
const BEACON_TIMEOUT_MS = 170;

/** How often the end of a stream is sent, since a packet may be lost. The watchdog covers the loss of all. */
const END_COPIES = 3;

type Action = MessageInitShape<typeof CommandSchema>["action"];

export interface CommandSenderOptions {
  generation: bigint;
  maxAgeMs: number;
  watchdogMs: number;
  /** The names of the streams that have axes, in the order of the offer. */
  streams?: readonly string[];
  intent: Intent;
  now(): number;
  shown(): { camera: string; captureMs: number } | undefined;
  sfuIsUp(): boolean;
  send(command: Command, path: Path): void;
}

/** The driver's side of one lease: beacons and intent go in, commands come out. It does no I/O. */
export class CommandSender {
  readonly #options: CommandSenderOptions;
  readonly #roundTrip = new RoundTrip();
  /** By stream; the twist's is under undefined. */
  readonly #sequences = new Map<string | undefined, number>();
  /** For each stream with axes that has been commanded, the copies of its end that are still to be sent. */
  readonly #endsOwed = new Map<string, number>();
  #beacon: Beacon | undefined;
  #lastBeaconMs = Number.NEGATIVE_INFINITY;
  /** When the robot last said that a command had come through the SFU. */
  #sfuConfirmedMs = Number.NEGATIVE_INFINITY;
  /** Since when something has been held that the robot would not yet take. */
  #waitingSinceMs: number | undefined;

  constructor(options: CommandSenderOptions) {
    this.#options = options;
  }

  /** Undefined until the first beacon. */
  get feedback(): Feedback | undefined {
    if (!this.#beacon) return undefined;
    const { vx, vy, wz } = this.#beacon.output ?? ZERO;
    const { streams: statuses, limit, clockMs, pose, velocity = ZERO, stoppingM } = this.#beacon;
    const { streams = [] } = this.#options;
    return {
      streams: Object.fromEntries(streams.map((name, index) => [name, statuses[index]])),
      cause: this.#cause(),
      output: { vx, vy, wz },
      limit,
      motion: pose && { clockMs, pose, velocity, stoppingM },
      roundTripMs: this.#roundTrip.ms,
      path: this.#path,
    };
  }

  onBeacon(beacon: Beacon): void {
    const { generation, intent, now } = this.#options;
    if (beacon.generation !== generation) return;
    const last = this.#beacon;
    if (last && beacon.clockMs <= last.clockMs) return;
    this.#dropStaleIntent();
    this.#beacon = beacon;
    this.#lastBeaconMs = now();
    const path = this.#roundTrip.answered(beacon.lastSequence, beacon.heldMs, now());
    if (path === "webrtc") this.#sfuConfirmedMs = now();
    const newEpoch = beacon.epoch !== last?.epoch;
    const needsNeutralChanged = beacon.needsNeutral !== last?.needsNeutral;
    if (beacon.needsNeutral && (newEpoch || needsNeutralChanged)) intent.interrupt();
    if (newEpoch || needsNeutralChanged) this.send();
  }

  /** Call it on every change of intent, and at the robot's rate. */
  send(): void {
    const { intent, now, watchdogMs, sfuIsUp } = this.#options;
    if (!this.#beacon) return;
    this.#dropStaleIntent();
    // With no word from the robot, a link that is cut one way only must not keep it moving.
    const neutralOnly = this.#beacon.needsNeutral || now() - this.#lastBeaconMs >= watchdogMs;
    const twist = neutralOnly ? ZERO : intent.twist.get();
    const path = this.#path;
    // An SFU that is up may yet drop what this page sends. Until a copy gets through, the hub carries the driving.
    const paths: Path[] = path === "hub" && sfuIsUp() ? ["hub", "webrtc"] : [path];
    for (const each of paths) {
      this.#roundTrip.sent(this.#emit(undefined, { case: "twist", value: twist }, each), each, now());
    }
    this.#sendStreams(neutralOnly ? new Map() : intent.streams.get(), path);
  }

  /** Ends go first, so that one stream may follow another that moves the same joints. */
  #sendStreams(running: ReadonlyMap<string, number[]>, path: Path): void {
    const send = (name: string, values: number[]): void =>
      void this.#emit(name, { case: "stream", value: { name, values } }, path);
    for (const name of this.#options.streams ?? []) {
      const owed = this.#endsOwed.get(name) ?? 0;
      this.#endsOwed.set(name, running.has(name) ? END_COPIES : Math.max(0, owed - 1));
      if (owed > 0 && !running.has(name)) send(name, []);
    }
    for (const [name, values] of running) send(name, values);
  }

  get #path(): Path {
    const { now, sfuIsUp } = this.#options;
    return sfuIsUp() && now() - this.#sfuConfirmedMs < RESUME_MS ? "webrtc" : "hub";
  }

  /** A press may wait one round trip for the robot to take the neutral. Any longer, and it would surprise. */
  #dropStaleIntent(): void {
    const { intent, maxAgeMs, now } = this.#options;
    if (intent.idle || !this.#beacon?.needsNeutral) this.#waitingSinceMs = undefined;
    else this.#waitingSinceMs ??= now();
    const waitedMs = now() - (this.#waitingSinceMs ?? now());
    if (!intent.idle && (waitedMs > maxAgeMs || now() - this.#lastBeaconMs >= RESUME_MS)) intent.interrupt();
  }

  #emit(stream: string | undefined, action: Action, path: Path): number {
    const { generation, intent, shown, send } = this.#options;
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
      creep: intent.creep,
      action,
    });
    send(command, path);
    return sequence;
  }

  #cause(): Cause | undefined {
    if (this.#options.now() - this.#lastBeaconMs > BEACON_TIMEOUT_MS) {
      return {
        code: "no_beacon",
        message: "Nothing comes from the robot. If the link is down, it stops by itself.",
      };
    }
    // A beacon that was held up on its way tells of the past, and the commands that echo it are too late.
    if ((this.#roundTrip.newestMs ?? 0) > this.#options.maxAgeMs) return cause("stale");
    const reported = this.#beacon?.cause;
    return reported && { code: reported.code, message: reported.message };
  }
}
