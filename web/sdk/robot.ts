import { create } from "@bufbuild/protobuf";
import { base64Encode } from "@bufbuild/protobuf/wire";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { PublishError } from "../../protocol/channels/publish.ts";
import type { Health } from "../../protocol/gen/reins/v1/health_pb.ts";
import { type Manifest, ManifestSchema } from "../../protocol/gen/reins/v1/manifest_pb.ts";
import type { Session } from "../../protocol/gen/reins/v1/session_pb.ts";
import {
  type Company_Member,
  SignallingService,
  type Ticket,
} from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { type HubAddress, hubTransport } from "../../protocol/rpc/hub-transport.ts";
import { redial } from "../../protocol/rpc/redial.ts";
import { Packets } from "../../protocol/sfu/packets.ts";
import { onAbort, within } from "../../util/async/lifetime.ts";
import { type ReadonlyValue, until, Value } from "../../util/async/value.ts";
import { type Api, startApi } from "./api/api.ts";
import { type Audio, startAudio } from "./audio/audio.ts";
import { BROWSER_TOO_OLD, isBrowserSupported } from "./browsers.ts";
import { type Channels, startChannels } from "./channels/channels.ts";
import { REDIAL_MS, type RobotContext } from "./context.ts";
import { describeError } from "./describe-error.ts";
import { type Drive, startDrive } from "./drive/drive.ts";
import { type Encryption, type EncryptionOptions, PageEncryption } from "./encryption/encryption.ts";
import { type Episodes, episodesOf } from "./episodes.ts";
import { startInspect } from "./inspect/inspect.ts";
import type { Inspect } from "./inspect/types.ts";
import { PageRoom } from "./sfu/room.ts";
import { type Media, startMedia } from "./video/media.ts";

export interface OpenOptions extends EncryptionOptions {
  /** False keeps this page off WebRTC. */
  rtc?: boolean;
  /** Closes the connection, or gives up opening it. */
  signal?: AbortSignal;
}

export type Link =
  | { state: "online" }
  | { state: "reconnecting"; reason: string }
  /** For good. `signedOut` says that the session is over too. */
  | { state: "closed"; reason: string; signedOut: boolean };

/** One page's connection to one robot. It reconnects by itself, but never takes control again. */
export interface Robot {
  readonly id: string;
  readonly session: Session;
  /** Tells this page from others of the same session, as in `drive.state`. */
  readonly viewerId: string;
  readonly link: ReadonlyValue<Link>;
  /** The hub has missed the robot's last heartbeat, though its link is still open. */
  readonly silent: ReadonlyValue<boolean>;
  readonly manifest: ReadonlyValue<Manifest>;
  /** Everyone who is with the robot, this session too. */
  readonly company: ReadonlyValue<Company_Member[]>;
  readonly channels: Channels;
  readonly media: Media;
  readonly audio: Audio;
  readonly encryption: Encryption;
  readonly drive: Drive;
  readonly api: Api;
  /** The worst diagnostic and the battery. Undefined while the robot is away, or reports neither. */
  readonly health: ReadonlyValue<Health | undefined>;
  readonly inspect: Inspect;
  readonly episodes: Episodes;
  close(): void;
}

export async function openRobot(
  address: HubAddress & { session: Session; token: string },
  options: OpenOptions = {},
): Promise<Robot> {
  const life = options.signal ? within(options.signal) : new AbortController();
  const { signal } = life;
  const viewerId = base64Encode(crypto.getRandomValues(new Uint8Array(9)), "url");
  const link = new Value<Link>({ state: "reconnecting", reason: "" });
  const manifest = new Value(create(ManifestSchema, { id: address.robot }));
  const ticket = new Value<Ticket | undefined>(undefined);
  const untold: Company_Member[] = [];
  const company = new Value(untold);
  const health = new Value<Health | undefined>(undefined);
  link.subscribe(({ state }) => state === "online" || health.set(undefined));
  const silent = new Value(false);
  link.subscribe(({ state }) => state === "online" || silent.set(false));
  let opened = false;

  const join = async (): Promise<void> => {
    // After the first answer the robot is named, so that a second one on the hub changes nothing.
    const signalling = createClient(
      SignallingService,
      hubTransport({ ...address, robot: manifest.get().id }),
    );
    for await (const { event } of signalling.join({ viewerId }, { signal })) {
      if (event.case === "ticket") ticket.set(event.value);
      if (event.case === "company") company.set(event.value.members);
      if (event.case === "health") health.set(event.value);
      if (event.case === "silent") silent.set(event.value);
      if (event.case !== "manifest") continue;
      opened = true;
      manifest.set(event.value);
      if (link.get().state !== "online") link.set({ state: "online" });
    }
  };
  const onDrop = (error: unknown): void =>
    opened ? link.set({ state: "reconnecting", reason: describeError(error) }) : life.abort(error);
  redial({ signal, delayMs: REDIAL_MS, onDrop }, join).catch((error: unknown) => life.abort(error));
  onAbort(signal, () => {
    const signedOut = ConnectError.from(signal.reason).code === Code.Unauthenticated;
    link.set({ state: "closed", reason: describeError(signal.reason), signedOut });
  });

  const [rtc] = await Promise.all([
    options.rtc !== false && "RTCPeerConnection" in globalThis && hubHasRtc(address.url, signal),
    until(link, ({ state }) => state === "online", signal),
    // It follows the manifest at once, and a view that starts without it would not take the quickest way.
    until(company, (members) => members !== untold, signal),
  ]).catch((error: unknown) => {
    life.abort(error);
    throw signal.reason;
  });

  const { id } = manifest.get();
  const { url, session, token } = address;
  const transport = hubTransport({ ...address, robot: id });
  const context: RobotContext = {
    id,
    url,
    session,
    token,
    viewerId,
    transport,
    signal,
    manifest,
    company,
    ticket,
    rtc,
    packets: new Packets(),
  };
  const channels = startChannels(context);
  const encryption = new PageEncryption(context, options);
  const room = new PageRoom(context, encryption);
  const media = startMedia(context, room);
  const { resendOvertakingStop, ...drive } = startDrive(context, media);
  const publish = async (name: string, value: unknown): Promise<unknown> => {
    const moves = manifest.get().channels.find((channel) => channel.name === name)?.moves;
    if (moves && !isBrowserSupported()) throw new PublishError("not_permitted", BROWSER_TOO_OLD);
    return resendOvertakingStop(name, channels.publish(name, value));
  };
  const close = (): void => life.abort(new ConnectError("the connection was closed", Code.Canceled));
  return {
    id,
    session,
    viewerId,
    link,
    silent,
    manifest,
    company,
    channels: { ...channels, publish } as Channels,
    media,
    audio: startAudio(context, room, encryption),
    encryption,
    drive,
    api: startApi(context),
    health,
    inspect: startInspect(context, channels),
    episodes: episodesOf(context),
    close,
  };
}

async function hubHasRtc(url: string, signal: AbortSignal): Promise<boolean> {
  try {
    const info = (await (await fetch(`${url}/api/info`, { signal })).json()) as { rtc: boolean };
    return info.rtc;
  } catch (error) {
    throw ConnectError.from(error);
  }
}
