import { create, type DescMessage, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf";
import {
  BEACON_TOPIC,
  DRIVE_TOPIC,
  MAX_COMMAND_BYTES,
  STOP_TOPIC,
} from "../../../protocol/drive/protocol.ts";
import {
  BeaconSchema,
  type Command,
  CommandSchema,
  StopPacketSchema,
} from "../../../protocol/gen/reins/v1/drive_pb.ts";
import { sessionIdOf } from "../../../protocol/sfu/identity.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { Shares } from "../../../util/shares.ts";
import type { Beacon } from "../../safety/events.ts";
import type { BridgeContext } from "../context.ts";
import type { Hub } from "../link/hub.ts";
import type { Engine } from "./engine.ts";
import { commandOf, principalOf } from "./wire.ts";

/** Confirmations that may wait in the room's one queue, which beacons share. Past it, a session may still have one. */
const MAX_UNSENT_CONFIRMATIONS = 8;

/** Commands and stops from one hub's SFU, and beacons to it. */
export class DrivePackets {
  readonly #context: BridgeContext;
  readonly #engine: Engine;
  readonly #hub: Hub;
  #beaconUnsent = false;
  readonly #unsentConfirmations = new Shares(MAX_UNSENT_CONFIRMATIONS, 1);

  constructor(context: BridgeContext, engine: Engine, hub: Hub) {
    this.#context = context;
    this.#engine = engine;
    this.#hub = hub;
    onAbort(
      hub.signal,
      hub.packets.on(DRIVE_TOPIC, (data, from) => {
        const sender = this.sender(from);
        const command = sender === engine.state.driver?.sfu ? parse(CommandSchema, data) : undefined;
        if (command) this.command(sender, command);
      }),
    );
    onAbort(
      hub.signal,
      hub.packets.on(STOP_TOPIC, (data, from) => this.#stop(data, from)),
    );
  }

  /** A participant's name among those of all hubs. */
  sender(identity: string): string {
    return `${this.#context.hubs.indexOf(this.#hub)} ${identity}`;
  }

  /** A command from the SFU or the link. */
  command(from: string, wire: Command): void {
    const cameras = this.#context.manifest.get().media?.cameras ?? [];
    const command = this.#engine.driving.drivable && commandOf(wire, cameras);
    if (command) this.#engine.step({ kind: "command", from, command });
  }

  /** The room queues without limit, so a beacon is skipped while the last one is unsent. */
  beacon(identity: string, beacon: Beacon): void {
    if (this.#beaconUnsent) return;
    this.#beaconUnsent = true;
    const data = toBinary(BeaconSchema, create(BeaconSchema, beacon));
    void this.#hub.packets.send(BEACON_TOPIC, data, { to: [identity], reliable: false }).then(() => {
      this.#beaconUnsent = false;
    });
  }

  /** Any viewer in the room may stop the robot, even one that signalling has lost sight of. */
  #stop(data: Uint8Array, from: string): void {
    const sessionId = sessionIdOf(from);
    const packet = parse(StopPacketSchema, data);
    if (sessionId === undefined || !packet) return;
    const session = this.#hub.sessionOf(from);
    this.#engine.stop(
      session?.name ?? "A viewer",
      session ? principalOf(session) : sessionId,
      packet.emergency,
    );
    const release = this.#unsentConfirmations.take({ group: session?.origin.value ?? "", caller: sessionId });
    if (!release) return;
    void this.#hub.packets.send(STOP_TOPIC, data, { to: [from], reliable: true }).then(release);
  }
}

function parse<Schema extends DescMessage>(
  schema: Schema,
  data: Uint8Array,
): MessageShape<Schema> | undefined {
  try {
    return data.length <= MAX_COMMAND_BYTES ? fromBinary(schema, data) : undefined;
  } catch {
    return undefined;
  }
}
