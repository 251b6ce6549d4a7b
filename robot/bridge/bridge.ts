import { create } from "@bufbuild/protobuf";
import type { DriveState } from "../../protocol/gen/reins/v1/drive_pb.ts";
import type { Health } from "../../protocol/gen/reins/v1/health_pb.ts";
import { ManifestSchema } from "../../protocol/gen/reins/v1/manifest_pb.ts";
import type { Fix } from "../../protocol/gen/reins/v1/status_pb.ts";
import { robotIdProblem } from "../../protocol/rpc/headers.ts";
import { within } from "../../util/async/lifetime.ts";
import { follow, type ReadonlyValue, until, Value } from "../../util/async/value.ts";
import { openAudit } from "../../util/audit-log.ts";
import { monotonicMs } from "../../util/clock.ts";
import { createLog } from "../../util/log.ts";
import { VERSION } from "../../util/package.ts";
import { lockBridge } from "../robot-lock.ts";
import { robotFolder, stateFolder } from "../state-folder.ts";
import { startApi } from "./api/api.ts";
import { followAudience } from "./audience.ts";
import { startAudio } from "./audio/audio.ts";
import { type ChannelDeclarations, type Channels, type Ports, startChannels } from "./channels/channels.ts";
import { reportFix } from "./channels/gps.ts";
import type { BridgeContext } from "./context.ts";
import { type Drive, startTeleop } from "./drive/teleop.ts";
import { startEpisodes } from "./episodes/episodes.ts";
import { type Help, HelpAsks } from "./help/help.ts";
import { type Incidents, startIncidents } from "./incidents/incidents.ts";
import { startInspection } from "./inspect/inspect.ts";
import type { Inspect } from "./inspect/types.ts";
import type { Guest } from "./link/guests.ts";
import { statusReader } from "./link/heartbeat.ts";
import { Hub } from "./link/hub.ts";
import { startOwnHub } from "./link/own-hub.ts";
import { SignallingLink } from "./link/signalling-link.ts";
import type { BridgeOptions } from "./options.ts";
import { mediaKeyOf } from "./passphrase.ts";
import { Pin } from "./pin/pin.ts";
import { startRooms } from "./sfu/room.ts";
import { type Media, startMedia } from "./video/media.ts";

/** A running bridge. */
export interface Robot<C extends ChannelDeclarations = ChannelDeclarations, Camera extends string = string>
  extends Omit<Media<Camera>, "close"> {
  readonly id: string;
  /** The first hub's address: the robot's own, if it has one. */
  readonly url: string;
  readonly pin: string;
  readonly channels: Ports<C>;
  readonly addChannel: Channels["add"];
  readonly expectChannel: Channels["expect"];
  readonly explainChannel: Channels["explain"];
  readonly tapChannel: Channels["tap"];
  readonly drive: Drive;
  readonly inspect: Inspect;
  /** For the black box. */
  readonly incidents: Incidents;
  readonly help: Help;
  /** Everyone who can see, hear or drive the robot now. */
  readonly audience: ReadonlyValue<Guest[]>;
  /** Resolves once a hub has the robot and all its links. Rejects if the bridge ends first. */
  readonly ready: Promise<void>;
  /** Resolves after `close`. Rejects when the bridge has given up on every hub, and closed itself. */
  readonly closed: Promise<void>;
  /** Stops a moving robot first. */
  close(): Promise<void>;
}

/** Starts a bridge, and resolves once a hub has the robot. */
export async function bridge<
  C extends ChannelDeclarations = Record<never, never>,
  Camera extends string = never,
>(options: BridgeOptions<C, Camera>): Promise<Robot<C, Camera>> {
  const robot = await startBridge(options);
  await robot.ready;
  return robot;
}

/** Starts a bridge whose ports, local gamepad and sockets work at once, with or without a hub. */
export async function startBridge<
  C extends ChannelDeclarations = Record<never, never>,
  Camera extends string = never,
>(options: BridgeOptions<C, Camera>): Promise<Robot<C, Camera>> {
  const {
    id,
    hubs: remote = [],
    serve = remote.length === 0 ? {} : undefined,
    log = createLog("bridge"),
  } = options;
  const problem = robotIdProblem(id);
  if (problem) throw new Error(problem);
  const key = await mediaKeyOf(id, options.mediaPassphrase);
  const state = stateFolder(options.state);
  const folder = robotFolder(state, id);
  const life = new AbortController();
  const { signal } = life;
  await using stack = new AsyncDisposableStack();
  stack.use(await lockBridge(state, id));

  const ownHub = serve && (await startOwnHub({ ...serve, robot: id, state }, log));
  stack.defer(() => ownHub?.close());
  const audit = openAudit(folder, "robot", log, signal);
  stack.defer(async () => void (await audit.flush()));
  stack.defer(() => life.abort());
  const pin = await Pin.open({ folder, now: monotonicMs, log, signal });
  const dialled = await Promise.all(
    [...(ownHub ? [ownHub] : []), ...remote].map(async (target) => {
      const attempt = within(signal);
      return { hub: await Hub.open(id, target, log, attempt.signal), attempt };
    }),
  );
  const hubs = dialled.map(({ hub }) => hub);

  let offered = create(ManifestSchema, {
    id,
    version: VERSION,
    enforcesMaxSpeed: true,
    encryption: key && { salt: key.salt, check: key.check },
  });
  const context: BridgeContext = {
    id,
    folder,
    log,
    audit,
    now: monotonicMs,
    signal,
    hubs,
    mediaKey: key?.secret,
    pin,
    manifest: new Value(offered),
    offer(fields) {
      offered = { ...offered, ...fields };
      queueMicrotask(() => context.manifest.set(offered));
    },
    driveState: new Value<DriveState | undefined>(undefined),
    health: new Value<Health | undefined>(undefined),
    help: new HelpAsks(monotonicMs, signal),
    fix: new Value<Fix | undefined>(undefined),
  };

  const part = <P extends { close(): Promise<void> }>(started: P): P =>
    stack.adopt(started, () => started.close());
  const teleop = part(startTeleop(context, options));
  const channels = part(startChannels(context, teleop, options));
  reportFix(context, channels);
  const { rooms } = part(startRooms(context));
  const media = part(startMedia(context, channels, rooms, options));
  if (options.episodes) part(startEpisodes(context, { drive: teleop, media, channels }, options.episodes));
  part(startAudio(context, rooms, options.audio));
  const inspection = startInspection(context, channels);
  part(await startApi(context, { teleop, inspection }, options.api));
  const audience = followAudience(context);
  const watched = new Value(false);
  follow(audience, signal, (guests) => watched.set(guests.length > 0));
  if (options.indicator) follow(watched, signal, options.indicator);
  stack.defer(() => watched.set(false));

  const parts = stack.move();
  let closing: Promise<void> | undefined;
  // The motors stop first, whatever else is slow to close.
  const close = (): Promise<void> => (closing ??= teleop.close().finally(() => parts.disposeAsync()));

  const readStatus = statusReader(context, teleop, options.consent !== undefined);
  const patient = options.wait === true || hubs.length > 1;
  const runs = dialled.map(async ({ hub, attempt }) => {
    const takesPin = hub.own || options.pin === "everywhere";
    await new SignallingLink(context, hub, { takesPin, patient, consent: options.consent, readStatus })
      .run()
      .catch((error: Error) => {
        if (hubs.length > 1) log.error(error.message);
        attempt.abort();
        throw error;
      });
  });
  const closed = Promise.any(runs).then(close, async ({ errors }: AggregateError) => {
    await close();
    throw errors[0];
  });
  const online = hubs.map(async ({ registration, links }) => {
    await until(registration, Boolean, signal);
    await until(links, (up) => !Object.values(up).includes(false), signal);
  });
  const ready = Promise.any(ownHub ? online.slice(0, 1) : online).catch(async () => {
    await closed;
    throw new Error("the bridge was closed before a hub had the robot");
  });
  for (const promise of [ready, ...online]) promise.catch(() => {});

  return {
    ...media,
    id,
    url: hubs[0]?.url ?? "",
    get pin() {
      return context.pin.digits;
    },
    channels: channels.ports,
    addChannel: channels.add,
    expectChannel: channels.expect,
    explainChannel: channels.explain,
    tapChannel: channels.tap,
    drive: teleop,
    inspect: inspection.inspect,
    incidents: startIncidents(context, teleop),
    help: context.help,
    audience,
    ready,
    closed,
    close,
  };
}
