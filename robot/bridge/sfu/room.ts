import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import type { Room } from "@livekit/rtc-node";
import { keepRoom, LINGER_MS, type RoomEntry } from "../../../media/sfu/room.ts";
import { loadRtc } from "../../../media/sfu/rtc.ts";
import { ClockPacketSchema } from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { CLOCK_TOPIC } from "../../../protocol/sfu/clock.ts";
import { onAbort, within } from "../../../util/async/lifetime.ts";
import { SerialQueue } from "../../../util/async/serial-queue.ts";
import { follow, type ReadonlyValue, Value } from "../../../util/async/value.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";
import type { BridgeContext } from "../context.ts";
import { AddressWatch } from "../link/address-watch.ts";
import type { Hub } from "../link/hub.ts";

const TICKET_TIMEOUT_MS = 5000;
/** LiveKit's client holds a thread and about 150 KB for each track that a connection has had, until it leaves. */
const MAX_PAST_TRACKS = 20;

export function startRooms(context: BridgeContext): { rooms: HubRoom[]; close(): Promise<void> } {
  const life = within(context.signal);
  const rooms = context.hubs.map((hub) => new HubRoom(hub, context, within(life.signal, hub.signal).signal));
  async function close(): Promise<void> {
    life.abort();
    await Promise.all(rooms.map(({ stays }) => stays.over));
  }
  return { rooms, close };
}

/**
 * The bridge's place in one hub's room, which carries that hub's packets. It joins for a viewer, and keeps a working
 * connection for the next one, since @livekit/rtc-node 1.1 never frees about 400 KB of each.
 */
export class HubRoom {
  readonly hub: Hub;
  readonly rtc: ReadonlyValue<boolean>;
  /** Defined while it is connected. */
  readonly room = new Value<Room | undefined>(undefined);
  readonly stays = new SerialQueue();
  readonly #address: AddressWatch;
  readonly #key: string | undefined;
  readonly #holds = new Value(0);
  /** Whether the connection is worth keeping with nobody there. One that is lost is made again only for a viewer. */
  readonly #reusable = new Value(false);

  constructor(hub: Hub, { now, mediaKey }: Pick<BridgeContext, "now" | "mediaKey">, signal: AbortSignal) {
    this.hub = hub;
    this.#key = mediaKey;
    this.#address = new AddressWatch(hub, signal);
    this.rtc = derived([hub.registration], signal, () => hub.registration.get()?.rtc === true);
    // Loading blocks the event loop, so it is done before anyone can drive. Its user reports a failure.
    follow(this.rtc, signal, (rtc) => rtc && loadRtc().catch(() => {}));
    const needed = (): boolean => this.rtc.get() && hub.demand.get().viewers.length + this.#holds.get() > 0;
    const join = (stay: AbortSignal): void =>
      this.stays.take(stay, () =>
        keepRoom("the bridge", this.entry(), stay, (room, _, connection) => this.#carry(room, connection)),
      );
    const inUse = new Value(false);
    const use = (using: AbortSignal): void => {
      inUse.set(true);
      onAbort(using, () => inUse.set(false));
    };
    const wanted = (): boolean => inUse.get() || (this.rtc.get() && this.#reusable.get());
    whileTrue(derived([this.rtc, hub.demand, this.#holds], signal, needed), signal, use, LINGER_MS);
    whileTrue(derived([this.rtc, inUse, this.#reusable], signal, wanted), signal, join);

    const answer = (data: Uint8Array, from: string): void => {
      if (!hub.sessionOf(from)) return;
      const packet = create(ClockPacketSchema, {
        askedMs: fromBinary(ClockPacketSchema, data).askedMs,
        robotMs: now(),
      });
      void hub.packets.send(CLOCK_TOPIC, toBinary(ClockPacketSchema, packet), {
        to: [from],
        reliable: false,
      });
    };
    onAbort(signal, hub.packets.on(CLOCK_TOPIC, answer));
  }

  /** For the bridge itself, or for the publisher of a camera. */
  entry(camera = "", small = false): RoomEntry {
    const { sfuUrl: url, log, transport } = this.hub;
    const ticket = async (signal: AbortSignal): Promise<string> => {
      const answer = await createClient(SignallingService, transport).getTicket(
        { camera, small },
        { signal, timeoutMs: TICKET_TIMEOUT_MS },
      );
      return answer.ticket?.token ?? "";
    };
    return {
      url,
      whipUrl: `${url}/rtc/whip`,
      log,
      ticket,
      key: this.#key,
      connections: () => this.hub.connections,
      wakeOn: this.hub.registration,
      onSilence: this.#address.check,
    };
  }

  /** Stays in the room, with or without a page, until the signal aborts. */
  hold(signal: AbortSignal): void {
    this.#holds.set(this.#holds.get() + 1);
    onAbort(signal, () => this.#holds.set(this.#holds.get() - 1));
  }

  async #carry(room: Room, connection: AbortSignal): Promise<void> {
    const { packets, log } = this.hub;
    room.on("dataReceived", (data, sender, _kind, topic) => {
      try {
        if (sender && topic && !connection.aborted) packets.deliver(topic, data, sender.identity);
      } catch (error) {
        log.debug({ topic, from: sender?.identity }, `a packet was refused: ${(error as Error).message}`);
      }
    });
    // LiveKit announces a newcomer up to 3 s late, and its packets have no sender until then. A change is told at once.
    await room.localParticipant?.updateName("bridge");
    if (connection.aborted) return;
    packets.carry(async (topic, data, { to, reliable }) => {
      await room.localParticipant?.publishData(data, { topic, reliable, destination_identities: to });
    });
    this.room.set(room);
    this.#reusable.set(true);
    let tracks = 0;
    const countTrack = (): void => {
      if (++tracks >= MAX_PAST_TRACKS && !connection.aborted) this.#reusable.set(false);
    };
    room.on("localTrackPublished", countTrack).on("trackSubscribed", countTrack);
    onAbort(connection, () => {
      packets.carry(undefined);
      this.room.set(undefined);
      this.#reusable.set(false);
    });
  }
}
