import { DEFAULT_MAX_VIDEO_AGE_MS, isPictureLive } from "../../../protocol/drive/picture-age.ts";
import { type Camera, Leg, type VideoStatus } from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { after, every, onAbort, within } from "../../../util/async/lifetime.ts";
import { follow, type ReadonlyValue, Value } from "../../../util/async/value.ts";
import { derived } from "../../../util/async/while.ts";
import { whileDefined } from "../../../util/async/while-defined.ts";
import { RateMeter } from "../../../util/rate-meter.ts";
import type { RobotContext } from "../context.ts";
import { type PageRoom, troubleOf } from "../sfu/room.ts";
import type { PlayerOptions, Shown } from "./player.ts";
import { decodesH264, playRelay } from "./relay-player.ts";
import { type Screen, screenIn } from "./screen.ts";
import { playsH264Tracks, playTrack } from "./track-player.ts";
import type { CameraState, CameraView } from "./types.ts";

const TICK_MS = 250;
/** How long WebRTC may give no frame before the router is asked for them as well. */
const PATIENCE_MS = 1500;
/**
 * How long WebRTC waits for the first frame through the router. Opening it takes the page, the hub and the robot about
 * half a second of processor time, which would hold up that frame.
 */
const HEAD_START_MS = 600;
const NARROW: Record<number, CameraState["narrow"]> = {
  [Leg.ROBOT]: "robot",
  [Leg.VIEWER]: "viewer",
  [Leg.OTHER_VIEWER]: "shared",
};

const NOTHING: CameraState = {
  via: "none",
  reason: "",
  problem: "",
  hz: 0,
  ageMs: undefined,
  stale: false,
  width: 0,
  height: 0,
  bitrate: 0,
  small: false,
  narrow: "none",
};

export interface ViewOptions {
  context: RobotContext;
  room: PageRoom;
  /** Undefined means the first. */
  camera: string | undefined;
  thumbnail: boolean;
  isMainView(): boolean;
}

/** One camera in one element: through the SFU, and through the router whenever that gives no frames. */
export class View implements CameraView {
  readonly state = new Value(NOTHING);
  /** The size of its box in square pixels. Zero while it cannot be seen. */
  area = 0;
  shown: Shown | undefined;
  readonly #options: ViewOptions;
  readonly #screen: Screen;
  readonly #life: AbortController;
  readonly #visible = new Value(false);
  /** The camera's name, while it is watched. */
  readonly #watched: ReadonlyValue<string | undefined>;
  readonly #rate = new RateMeter(1000);
  /** The sender's last word to the player whose frames are shown. */
  #status: VideoStatus | undefined;
  #trackHeardMs = 0;

  /** With no element the camera is watched unseen, until `place` gives it one. */
  constructor(options: ViewOptions, element: HTMLElement | undefined, life: AbortController) {
    this.#options = options;
    this.#screen = screenIn(element ?? document.createElement("div"));
    this.#life = life;
    const { signal } = life;
    onAbort(signal, () => this.#screen.remove());
    const visible = this.#visible;
    if (element) followVisibility(this.#screen.box, visible, signal);
    else queueMicrotask(() => visible.set(!document.hidden));
    const encryption = options.room.encryption.state;
    this.#watched = derived([visible, options.context.manifest, encryption], signal, () =>
      visible.get() && !encryption.get().reason ? this.#offer()?.name : undefined,
    );
    whileDefined(this.#watched, signal, (camera, watching) => this.#watch(camera, watching));
    every(TICK_MS, signal, () => this.#publish());
  }

  get camera(): string {
    return this.#offer()?.name ?? "";
  }

  readonly detach = (): void => this.#life.abort();

  /** For a view that was made with no element. */
  place(container: HTMLElement): void {
    container.append(this.#screen.box);
    followVisibility(this.#screen.box, this.#visible, this.#life.signal);
    if (this.#watched.get() !== undefined) this.#measure();
  }

  #measure(): void {
    this.area = this.#screen.box.clientWidth * this.#screen.box.clientHeight;
  }

  #offer(): Camera | undefined {
    const { context, camera } = this.#options;
    const cameras = context.manifest.get().media?.cameras ?? [];
    return camera ? cameras.find(({ name }) => name === camera) : cameras[0];
  }

  /** Why there can be no track, as far as is known without waiting for one. */
  #trackObstacle(): string {
    const offer = this.#offer();
    if (!offer?.whip && !offer?.farm && offer?.h264Problem)
      return `the robot cannot encode H.264: ${offer.h264Problem}`;
    return (
      troubleOf(this.#options.room.state.get()) ||
      (playsH264Tracks() ? "" : "this browser has no H.264 in WebRTC")
    );
  }

  #watch(camera: string, signal: AbortSignal): void {
    const { room, context } = this.#options;
    // A page that is alone takes its first frames through the router, which opens sooner. With company, the track
    // may be running already, and a driver's link is not to be burdened.
    const relayed = new Value(context.company.get().length === 1);
    const judge = (): void => {
      this.#measure();
      if (this.#trackIsSilent() || this.#trackObstacle()) relayed.set(true);
    };
    this.#trackHeardMs = performance.now();
    follow(room.state, signal, judge);
    every(TICK_MS, signal, judge);
    onAbort(signal, () => (this.area = 0));

    const jpeg = derived([relayed, decodesH264, context.manifest], signal, () => {
      if (!relayed.get() || room.encryption.state.get().state !== "off") return undefined;
      return !decodesH264.get() || this.#offer()?.farm === true || this.#offer()?.h264Problem !== "";
    });
    whileDefined(jpeg, signal, (jpeg, relaying) =>
      this.#play({ camera, jpeg, hasSmall: true }, relaying, playRelay),
    );

    if (!context.rtc) return;
    const headStart = within(signal);
    after(HEAD_START_MS, headStart.signal, () => headStart.abort());
    // The task after a refresh comes once that frame is on the screen.
    const endAfterRefresh = (): unknown => requestAnimationFrame(() => setTimeout(() => headStart.abort()));
    follow(this.state, headStart.signal, ({ via }) => via !== "none" && endAfterRefresh());
    if (jpeg.get() === undefined || !room.delayJoin(headStart.signal)) headStart.abort();
    onAbort(headStart.signal, () => signal.aborted || this.#watchTrack(camera, relayed, signal));
  }

  #watchTrack(camera: string, relayed: Value<boolean>, signal: AbortSignal): void {
    if (!playsH264Tracks()) return;
    const whip = this.#offer()?.whip === true;
    this.#trackHeardMs = performance.now();
    this.#play({ camera, jpeg: false, hasSmall: !whip }, signal, (options, playing) => {
      const onFrame: PlayerOptions["onFrame"] = (frame) => {
        this.#trackHeardMs = performance.now();
        relayed.set(false);
        options.onFrame(frame);
      };
      playTrack(this.#options.room, whip, { ...options, onFrame }, playing);
    });
  }

  #trackIsSilent(): boolean {
    return performance.now() - this.#trackHeardMs > PATIENCE_MS;
  }

  /** Runs a player on the main rendition or the small one, as the sender tells it. */
  #play(
    { camera, jpeg, hasSmall }: { camera: string; jpeg: boolean; hasSmall: boolean },
    signal: AbortSignal,
    player: (options: PlayerOptions, signal: AbortSignal) => void,
  ): void {
    const { context, thumbnail, isMainView } = this.#options;
    const useSmall = new Value(thumbnail && hasSmall);
    let status: VideoStatus | undefined;
    const onStatus = (latest: VideoStatus): void => {
      status = latest;
      useSmall.set(thumbnail || latest.useSmall);
    };
    const onFrame: PlayerOptions["onFrame"] = (frame) => {
      this.#status = status;
      this.#show(frame);
    };
    whileDefined(useSmall, signal, (small, playing) =>
      player(
        { context, rendition: { camera, small, jpeg }, screen: this.#screen, isMainView, onStatus, onFrame },
        playing,
      ),
    );
  }

  #show(frame: Shown): void {
    if (frame.captureMs !== this.shown?.captureMs) this.#rate.note(performance.now());
    const switched = frame.via !== this.shown?.via;
    this.shown = frame;
    if (switched) this.#publish();
  }

  #publish(): void {
    const { context, room } = this.#options;
    const { state: encryption, reason: locked } = room.encryption.state.get();
    // Nothing stands in for an encrypted track.
    const problem = locked || this.#offer()?.problem || (encryption === "on" ? this.#trackObstacle() : "");
    if (!this.shown) {
      if (problem !== this.state.get().problem) this.state.set({ ...NOTHING, problem });
      return;
    }
    const { via, takenMs, width, height } = this.shown;
    const ageMs = performance.now() - takenMs;
    const waiting =
      room.state.get().state === "connected" ? "no video has come by WebRTC" : "WebRTC has not connected";
    this.state.set({
      via,
      reason: via === "webrtc" ? "" : this.#trackObstacle() || (this.#trackIsSilent() ? waiting : ""),
      problem,
      hz: Math.round(this.#rate.perSecondAt(performance.now())),
      ageMs: Math.max(0, ageMs),
      stale: !isPictureLive(ageMs, context.manifest.get().drive?.maxVideoAgeMs ?? DEFAULT_MAX_VIDEO_AGE_MS),
      width,
      height,
      bitrate: this.#status?.bitrate ?? 0,
      small: this.#status?.rendition?.small ?? false,
      narrow: NARROW[this.#status?.narrowLeg ?? Leg.UNSPECIFIED] ?? "none",
    });
  }
}

/** Keeps `visible` at whether an element is in sight, in a tab that is not hidden. */
function followVisibility(element: HTMLElement, visible: Value<boolean>, signal: AbortSignal): void {
  // The observer's first word waits for the page to be drawn, which would hold up the first picture.
  const { top, right, bottom, left, width } = element.getBoundingClientRect();
  let inSight = width > 0 && right > 0 && bottom > 0 && left < innerWidth && top < innerHeight;
  const update = (): void => visible.set(inSight && !document.hidden);
  queueMicrotask(update);
  const observer = new IntersectionObserver((entries) => {
    inSight = entries.at(-1)?.isIntersecting === true;
    update();
  });
  observer.observe(element);
  onAbort(signal, () => observer.disconnect());
  document.addEventListener("visibilitychange", update, { signal });
}
