import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { Budget } from "../../../media/rate/budget.ts";
import { keepTrack } from "../../../media/sfu/track.ts";
import { Renditions } from "../../../media/video/renditions.ts";
import {
  type VideoStatus,
  VideoStatusSchema,
  ViewerReportSchema,
} from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { viewerIdentity } from "../../../protocol/sfu/identity.ts";
import { VIDEO_TOPIC } from "../../../protocol/video/reports.ts";
import { every, onAbort } from "../../../util/async/lifetime.ts";
import { follow, type ReadonlyValue, Value } from "../../../util/async/value.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";
import { whileDefined } from "../../../util/async/while-defined.ts";
import type { BridgeContext } from "../context.ts";
import type { HubRoom } from "../sfu/room.ts";
import type { RunningCamera } from "./camera.ts";
import { FarmJob } from "./farm.ts";
import { linkVideo } from "./relay.ts";

const BUDGET_MS = 200;
/** Statuses that may wait in the room's one queue, which beacons share. A page asks again for one that is dropped. */
const MAX_UNSENT_STATUSES = 8;

/** The robot's cameras for one hub: their tracks, their relayed frames, the pages' reports, and one budget. */
export class HubVideo {
  readonly #room: HubRoom;
  readonly #context: BridgeContext;
  readonly #signal: AbortSignal;
  readonly #cameras = new Map<string, Renditions>();
  readonly #farmJobs = new Map<string, FarmJob>();
  readonly #tracks = new Set<Promise<void>>();
  readonly #driver: ReadonlyValue<string | undefined>;
  #unsentStatuses = 0;

  constructor(room: HubRoom, context: BridgeContext, signal: AbortSignal) {
    const { hub } = room;
    this.#room = room;
    this.#context = context;
    this.#signal = signal;
    this.#driver = derived([context.driveState], signal, () => {
      const driver = context.driveState.get()?.driver;
      return driver && viewerIdentity(driver.sessionId, driver.viewerId);
    });
    onAbort(
      signal,
      hub.packets.on(VIDEO_TOPIC, (data, from) => this.#hear(data, from)),
    );
    // The hub cannot decrypt, so a robot with a passphrase relays nothing.
    if (!context.mediaKey) linkVideo(hub, this.#cameras, context.now);

    const budget = new Budget();
    const share = (): void => {
      hub.channelBitrate = Renditions.share([...this.#cameras.values()], budget, context.now()).channels;
    };
    whileTrue(
      derived([this.#driver], signal, () => this.#driver.get() !== undefined),
      signal,
      (driving) => {
        every(BUDGET_MS, driving, share);
        onAbort(driving, () => queueMicrotask(share));
      },
    );
  }

  /** Resolves once every track has left its room, after the signal has aborted. */
  get closed(): Promise<unknown> {
    return Promise.all(this.#tracks);
  }

  add(running: RunningCamera): void {
    const {
      camera: { name },
      settings,
      pipeline,
    } = running;
    const [{ hub, rtc }, signal] = [this.#room, this.#signal];
    const renditions = new Renditions(pipeline, settings, this.#context.now);
    this.#cameras.set(name, renditions);
    follow(this.#driver, signal, (driver) => (renditions.audience.driver = driver));
    follow(hub.demand, signal, ({ viewers }) => {
      const present = new Set(viewers);
      renditions.audience.keepOnly((viewer) => present.has(viewer));
    });
    const watched = (list: "cameras" | "smallCameras") =>
      derived([hub.demand, rtc], signal, () => rtc.get() && hub.demand.get()[list].includes(name));
    const tracks = { main: watched("cameras"), small: watched("smallCameras") };
    if (settings.whip) return;
    // The farm cannot decrypt, and on the robot's own hub it would only add a decoder.
    const usesFarm = settings.farm || !(hub.own || this.#context.mediaKey);
    const parts = { ...tracks, renditions, now: this.#context.now, answer: this.#answer.bind(this) };
    const job = usesFarm ? new FarmJob(running, hub, parts, signal) : undefined;
    if (job) this.#farmJobs.set(name, job);
    if (settings.farm) return;

    // A page asks for the first camera some round trips after it has joined, and the codec process takes as long to start.
    const visited = derived([hub.demand], signal, () => hub.demand.get().viewers.length > 0);
    if (this.#cameras.size === 1) whileTrue(visited, signal, () => pipeline.prepare());

    const keep = (small: boolean, life: AbortSignal): void => {
      const options = { camera: name, small, watched: small ? tracks.small : tracks.main, renditions };
      const track = keepTrack({ ...options, entry: this.#room.entry(name, small) }, life);
      this.#tracks.add(track);
      void track.then(() => this.#tracks.delete(track));
    };
    keep(false, signal);
    whileDefined(job?.tookOver ?? new Value(false), signal, (tookOver, life) => tookOver || keep(true, life));
  }

  #hear(data: Uint8Array, viewer: string): void {
    if (!this.#room.hub.sessionOf(viewer)) return;
    const report = fromBinary(ViewerReportSchema, data);
    const name = report.rendition?.camera ?? "";
    if (this.#farmJobs.get(name)?.forward(viewer, report)) return;
    const status = this.#cameras.get(name)?.hear(viewer, false, report);
    if (status) this.#answer(viewer, status);
  }

  #answer(viewer: string, status: VideoStatus): void {
    if (this.#unsentStatuses >= MAX_UNSENT_STATUSES) return;
    this.#unsentStatuses++;
    void this.#room.hub.packets
      .send(VIDEO_TOPIC, toBinary(VideoStatusSchema, status), { to: [viewer], reliable: false })
      .then(() => this.#unsentStatuses--);
  }
}
