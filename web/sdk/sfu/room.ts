import type { Room } from "livekit-client";
import { jittered } from "../../../protocol/rpc/redial.ts";
import { aborted, onAbort, pause, unlessAborted, within } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import { follow, type ReadonlyValue, until, Value } from "../../../util/async/value.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";
import { ClockOffset } from "../../../util/clock-offset.ts";
import { REDIAL_MS, type RobotContext } from "../context.ts";
import { describeError } from "../describe-error.ts";
import { decryptAllVideo, openCryptor } from "../encryption/cryptor.ts";
import type { PageEncryption } from "../encryption/encryption.ts";
import { followRobotClock } from "./robot-clock.ts";
import { measureRoundTrip } from "./round-trip.ts";

/** The client's own tries to resume a session. After these, a fresh join is quicker than its backoff. */
const RESUME_DELAYS_MS = [0, 300];

/** The page's connection to the SFU. */
export type RoomState =
  | { state: "connected" }
  /** `reason` is empty until a try has failed. */
  | { state: "connecting"; reason: string }
  /** The hub or the page runs without WebRTC. */
  | { state: "off"; reason: string };

interface Subscription {
  /** Its publisher's. */
  identity: string;
  track: Value<MediaStreamTrack | undefined>;
}

/** The page's place in the robot's room: its packets and the tracks that it watches. */
export class PageRoom {
  readonly state = new Value<RoomState>({ state: "connecting", reason: "" });
  /** From the page's clock to the robot's. It is followed while a track is wanted. */
  readonly clock = new ClockOffset();
  /** Defined while it is connected. */
  readonly room = new Value<Room | undefined>(undefined);
  readonly encryption: PageEncryption;
  readonly #context: RobotContext;
  readonly #wanted = new Value<Subscription[]>([]);
  /** What the first join waits for. Undefined once that has begun. */
  #before: Promise<void>[] | undefined = [];

  constructor(context: RobotContext, encryption: PageEncryption) {
    this.#context = context;
    this.encryption = encryption;
    if (context.rtc) void this.#keep();
    else if (!("RTCPeerConnection" in globalThis))
      this.state.set({ state: "off", reason: "this browser has no WebRTC" });
    else this.state.set({ state: "off", reason: "WebRTC is off for this hub or this page" });
  }

  /** Has the SFU forward a participant's video track, until the signal aborts. */
  subscribe(identity: string, signal: AbortSignal): ReadonlyValue<MediaStreamTrack | undefined> {
    const subscription = { identity, track: new Value<MediaStreamTrack | undefined>(undefined) };
    this.#wanted.set([...this.#wanted.get(), subscription]);
    onAbort(signal, () => this.#wanted.set(this.#wanted.get().filter((other) => other !== subscription)));
    return subscription.track;
  }

  /** Has the first join wait until the signal aborts. Returns false when it is too late for that. */
  delayJoin(signal: AbortSignal): boolean {
    this.#before?.push(aborted(signal));
    return this.#before !== undefined;
  }

  async #keep(): Promise<void> {
    const { signal } = this.#context;
    // The views that are made straight after connecting may ask for a delay.
    await pause(0, signal);
    const before = this.#before ?? [];
    this.#before = undefined;
    await Promise.all(before);
    await retry({ signal, delayMs: () => jittered(REDIAL_MS) }, async () => {
      const connection = within(signal);
      const reason = await this.#runConnection(connection).then(
        () => "the connection to the SFU was lost",
        describeError,
      );
      connection.abort();
      this.state.set({ state: "connecting", reason: `WebRTC is not connected: ${reason}` });
    });
  }

  async #runConnection(connection: AbortController): Promise<void> {
    const { url, ticket, packets } = this.#context;
    const { signal } = connection;
    const livekit = await import("livekit-client");
    livekit.setLogLevel("silent");
    await until(this.encryption.state, ({ state }) => state !== "checking", signal);
    const key = this.encryption.key.get();
    // A room is encrypted, or not, from its start.
    onAbort(
      signal,
      this.encryption.key.subscribe(() => connection.abort()),
    );
    const room = new livekit.Room({
      e2ee: key ? await openCryptor(key, signal) : undefined,
      adaptiveStream: false,
      reconnectPolicy: { nextRetryDelayInMs: ({ retryCount }) => RESUME_DELAYS_MS[retryCount] ?? null },
    });
    skipAudioContext(room);
    if (key) decryptAllVideo(room);
    if (key) await room.setE2EEEnabled(true);
    const token = (await until(ticket, Boolean, signal))?.token ?? "";
    onAbort(signal, () => void room.disconnect().catch(() => {}));
    await unlessAborted(room.connect(url.replace(/^http/, "ws"), token, { autoSubscribe: false }), signal);
    measureRoundTrip(room);
    room.on("disconnected", () => connection.abort()).on("reconnecting", () => connection.abort());

    room.on(
      "dataReceived",
      (data, sender, _kind, topic) => sender && topic && packets.deliver(topic, data, sender.identity),
    );
    const subscribe = (): void => this.#subscribe(signal.aborted ? undefined : room);
    room.on("trackPublished", subscribe).on("trackSubscribed", subscribe);
    // These two are told before the room forgets the track.
    room
      .on("trackUnpublished", () => queueMicrotask(subscribe))
      .on("trackUnsubscribed", () => queueMicrotask(subscribe));
    follow(this.#wanted, signal, subscribe);
    // LiveKit announces a newcomer up to 3 s late, and its packets have no sender until then. A change is told at once.
    await unlessAborted(room.localParticipant.setName("page"), signal);
    packets.carry((topic, data, { to, reliable }) =>
      room.localParticipant.publishData(data as Uint8Array<ArrayBuffer>, {
        topic,
        reliable,
        destinationIdentities: to,
      }),
    );
    const watching = derived([this.#wanted], signal, () => this.#wanted.get().length > 0);
    whileTrue(watching, signal, (timed) => void followRobotClock(this.clock, packets, timed));
    this.room.set(room);
    this.state.set({ state: "connected" });

    await aborted(signal);
    room.removeAllListeners();
    packets.carry(undefined);
    this.room.set(undefined);
    subscribe();
  }

  #subscribe(room: Room | undefined): void {
    const wanted = this.#wanted.get();
    const found = new Map<string, MediaStreamTrack | undefined>();
    for (const { identity, videoTrackPublications } of room?.remoteParticipants.values() ?? []) {
      const desired = wanted.some((subscription) => subscription.identity === identity);
      for (const publication of videoTrackPublications.values()) {
        if (publication.isDesired !== desired) publication.setSubscribed(desired);
        // LiveKit sends the playout delay with a track's first packets alone. A browser that gets those before it
        // has taken the track can lose it, and then buffers every frame, so the track starts paused.
        if (desired) publication.setEnabled(publication.track !== undefined);
        if (publication.track) found.set(identity, publication.track.mediaStreamTrack);
      }
    }
    for (const { identity, track } of wanted) track.set(found.get(identity));
  }
}

/**
 * LiveKit opens an AudioContext with each room, which blocks the page for 0.1 s while the browser starts its sound
 * service. It needs one only to mix or process sound, and this SDK does neither.
 */
function skipAudioContext(room: Room): void {
  // biome-ignore lint/complexity/useLiteralKeys: the method is private, and the compiler still checks this name.
  room["acquireAudioContext"] = async () => {};
}

/** Loads the WebRTC client ahead of `connect`, as while someone signs in. A failure is left for `connect` to report. */
export function preloadWebRtc(): void {
  import("livekit-client").catch(() => {});
}

/** Why the room cannot give a picture. Empty while it can, or is on its first try. */
export function troubleOf(room: RoomState): string {
  return room.state === "connected" ? "" : room.reason;
}
