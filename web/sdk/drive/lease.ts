import { type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { type Client, Code, ConnectError } from "@connectrpc/connect";
import { BEACON_TOPIC, DRIVE_TOPIC, HEARTBEAT_MS } from "../../../protocol/drive/protocol.ts";
import {
  type Beacon,
  BeaconSchema,
  type Command,
  CommandSchema,
  type DriveOffer,
} from "../../../protocol/gen/reins/v1/drive_pb.ts";
import {
  Contest,
  type DriveRequestSchema,
  type DriveResponse,
  type TeleopService,
} from "../../../protocol/gen/reins/v1/teleop_pb.ts";
import { type CallStream, callBidiStream } from "../../../protocol/rpc/call-stream.ts";
import { BRIDGE_IDENTITY } from "../../../protocol/sfu/identity.ts";
import { every, onAbort } from "../../../util/async/lifetime.ts";
import { follow, type Value } from "../../../util/async/value.ts";
import type { RobotContext } from "../context.ts";
import { describeError } from "../describe-error.ts";
import type { Media } from "../video/media.ts";
import { CommandSender } from "./command-sender.ts";
import { fromRobot } from "./from-robot.ts";
import type { Intent } from "./intent.ts";
import type { Cause, Control, Feedback, Path, TakeOptions } from "./types.ts";

const CONTESTS = { ask: Contest.ASK, take: Contest.TAKE };

export interface LeaseParts {
  context: RobotContext;
  teleop: Client<typeof TeleopService>;
  media: Pick<Media, "shown">;
  intent: Intent;
  control: Value<Control>;
  feedback: Value<Feedback | undefined>;
}

/** A lease goes through these in order, and from any of them to "ended". */
type LeaseState =
  | { name: "asking" }
  /** No command can be sent before the first beacon, so the page is still shown as asking. */
  | { name: "granted"; sender: CommandSender }
  | { name: "driving"; sender: CommandSender }
  | { name: "ended" };

/** One Drive call, from asking to its end, which `control` reports. It is never opened again. */
export class Lease {
  readonly #parts: LeaseParts;
  readonly #offer: DriveOffer;
  readonly #life = new AbortController();
  #state: LeaseState = { name: "asking" };
  #stream: CallStream<MessageInitShape<typeof DriveRequestSchema>> | undefined;
  /** Who waits for an answer to a request for control. */
  #askedBy: string | undefined;
  /** From the call's own beacons alone, so that a heartbeat proves the call in both directions. */
  #echoMs: number | undefined;
  #lastHeartbeatMs = performance.now();

  constructor(parts: LeaseParts, offer: DriveOffer, options: TakeOptions) {
    this.#parts = parts;
    this.#offer = offer;
    const { context, teleop, control } = parts;
    const { signal } = this.#life;
    const blind = options.blind ?? !context.manifest.get().media?.cameras.length;
    const contest = options.contest && CONTESTS[options.contest];
    const person = !(options.program ?? globalThis.document === undefined);

    control.set({ state: "asking" });
    const unsubscribe = onAbort(context.signal, () => this.release());
    onAbort(signal, unsubscribe);
    callBidiStream(teleop.drive, { signal }, (stream) => {
      this.#stream = stream;
      stream.send({
        message: { case: "acquire", value: { viewerId: context.viewerId, blind, contest, person } },
      });
      every(HEARTBEAT_MS / 2, signal, () => this.#sendHeartbeatIfDue());
      return (response) => this.#onResponse(response);
    }).then(
      () => this.#onCallFailed("the hub ended the call"),
      (error: unknown) => this.#onCallFailed(error),
    );
  }

  answer(give: boolean): void {
    if (this.#askedBy === undefined) return;
    this.#stream?.send({ message: { case: "handover", value: { give } } });
    this.#setAskedBy(undefined);
  }

  handBack(): void {
    this.#parts.intent.interrupt();
    this.#stream?.send({ message: { case: "handBack", value: {} } });
  }

  release(): void {
    this.#end(undefined);
  }

  #onResponse({ message }: DriveResponse): void {
    if (this.#state.name === "ended") return;
    switch (message.case) {
      case "waitingFor":
        return this.#parts.control.set({ state: "asking", holder: message.value.name });
      case "granted":
        return this.#onGranted(message.value.generation);
      case "beacon":
        this.#echoMs = message.value.clockMs;
        return this.#onBeacon(message.value);
      case "askedBy":
        return this.#setAskedBy(message.value.name);
      case "noLongerAskedBy":
        return this.#setAskedBy(undefined);
      case "ended":
        return this.#end({ code: message.value.code, message: message.value.message });
    }
  }

  #onGranted(generation: bigint): void {
    if (this.#state.name !== "asking") return;
    const { context, intent, media, feedback } = this.#parts;
    const { maxAgeMs, watchdogMs, publishHz } = this.#offer;
    const { signal } = this.#life;
    const sender = new CommandSender({
      generation,
      intent,
      maxAgeMs,
      watchdogMs,
      streams: this.#offer.streamOffers.map(({ name }) => name),
      now: () => performance.now(),
      shown: () => media.shown(),
      sfuIsUp: context.packets.up.get,
      send: (command, path) => this.#sendCommand(command, path),
    });
    this.#state = { name: "granted", sender };
    follow(intent.twist, signal, () => sender.send());
    follow(intent.streams, signal, () => sender.send());
    every(1000 / publishHz, signal, () => {
      sender.send();
      // No beacon announces that beacons have stopped.
      if (sender.feedback?.cause?.code !== feedback.get()?.cause?.code) feedback.set(sender.feedback);
    });
    fromRobot(context.packets, BEACON_TOPIC, BeaconSchema, signal, (beacon) => this.#onBeacon(beacon));
  }

  #onBeacon(beacon: Beacon): void {
    if (this.#state.name !== "granted" && this.#state.name !== "driving") return;
    const { intent, control, feedback } = this.#parts;
    const { sender } = this.#state;
    sender.onBeacon(beacon);
    if (!sender.feedback) return;
    // A browser may all but stop the timers of a tab that is long hidden.
    this.#sendHeartbeatIfDue();
    feedback.set(sender.feedback);
    if (this.#state.name !== "granted") return;
    this.#state = { name: "driving", sender };
    intent.enable(true);
    control.set({ state: "driving", askedBy: this.#askedBy });
  }

  #onCallFailed(error: unknown): void {
    const refused = ConnectError.from(error).code === Code.PermissionDenied;
    const what = this.#state.name === "driving" ? "Control was lost" : "Control could not be taken";
    this.#end({ code: refused ? "refused" : "link_lost", message: `${what}: ${describeError(error)}.` });
  }

  #end(cause: Cause | undefined): void {
    if (this.#state.name === "ended") return;
    const { intent, control, feedback } = this.#parts;
    this.#state = { name: "ended" };
    this.#askedBy = undefined;
    // First, so that the neutral still goes out: by the SFU it may arrive before the call's end.
    intent.enable(false);
    this.#life.abort();
    feedback.set(undefined);
    control.set({ state: "none", cause });
  }

  #setAskedBy(askedBy: string | undefined): void {
    this.#askedBy = askedBy;
    if (this.#state.name === "driving") this.#parts.control.set({ state: "driving", askedBy });
  }

  #sendHeartbeatIfDue(): void {
    if (performance.now() - this.#lastHeartbeatMs < HEARTBEAT_MS) return;
    this.#lastHeartbeatMs = performance.now();
    this.#stream?.send({ message: { case: "heartbeat", value: { echoMs: this.#echoMs } } });
  }

  #sendCommand(command: Command, path: Path): void {
    if (path === "hub") {
      this.#stream?.send({ message: { case: "command", value: command } });
    } else {
      const data = toBinary(CommandSchema, command);
      void this.#parts.context.packets.send(DRIVE_TOPIC, data, { to: [BRIDGE_IDENTITY], reliable: false });
    }
  }
}
