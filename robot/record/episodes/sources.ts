import { isDeepStrictEqual } from "node:util";
import { Direction } from "../../../protocol/gen/reins/v1/channel_pb.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import type { Channels } from "../../bridge/channels/channels.ts";
import type { BridgeContext } from "../../bridge/context.ts";
import { type Action, LOCAL_DRIVER } from "../../bridge/drive/actions.ts";
import type { Teleop } from "../../bridge/drive/teleop.ts";
import type { Media } from "../../bridge/video/types.ts";
import { recordCamera } from "../cameras.ts";
import { channelMessages } from "../channel-messages.ts";
import type { EpisodeFile } from "./file.ts";
import type { EpisodeMessages } from "./format.ts";
import type { EpisodeOptions } from "./settings.ts";

const STATE_ENCODINGS = ["joints.json.v1", "pose.json.v1"];

export interface RecordedParts {
  drive: Pick<Teleop, "events" | "state" | "streamSpecs">;
  media: Pick<Media, "cameras" | "tapCamera">;
  channels: Pick<Channels, "tap">;
}

type Context = Pick<BridgeContext, "id" | "manifest" | "now">;

/** What of a robot goes into an episode. */
export class EpisodeSources {
  readonly #context: Context;
  readonly #parts: RecordedParts;
  readonly #options: EpisodeOptions;
  /** By stream, oldest first. An episode can start in mid-motion, or with a closed gripper. */
  readonly #lastActions = new Map<string | undefined, Action>();

  constructor(context: Context, parts: RecordedParts, options: EpisodeOptions) {
    this.#context = context;
    this.#parts = parts;
    this.#options = options;
    parts.drive.events.on("action", (action) => {
      this.#lastActions.delete(action.stream);
      this.#lastActions.set(action.stream, action);
    });
  }

  /**
   * Writes to the file until the signal aborts. The result has each camera's newest capture time, once it has one.
   * `onFirstFrames` is called when all have.
   */
  record(
    file: EpisodeFile,
    about: { id: string; task: string; by: string },
    signal: AbortSignal,
    onFirstFrames: () => void,
  ): ReadonlyMap<string, number | undefined> {
    const { id: robot, manifest } = this.#context;
    const offer = manifest.get().drive;
    const cameras = this.#cameras();
    const base = offer !== undefined && !offer.noBase;
    const streams = [...this.#parts.drive.streamSpecs];
    file.event(
      "episode",
      { version: 1, ...about, robot, clock_ms: file.openedMs, cameras, base, streams },
      file.openedMs,
    );
    this.#recordDrive(file, signal);
    this.#recordChannels(file, signal);
    return this.#recordCameras(file, cameras, signal, onFirstFrames);
  }

  #cameras(): string[] {
    const onRobot = Object.values(this.#parts.media.cameras).filter(
      ({ options }) => !options.whip && !options.pull,
    );
    return [...new Set(this.#options.cameras ?? onRobot.map(({ name }) => name))];
  }

  #recordDrive(file: EpisodeFile, signal: AbortSignal): void {
    const { events, state } = this.#parts.drive;
    let last: EpisodeMessages["driver"] | undefined;
    follow(state, signal, (now) => {
      const remote = now?.driver ? { name: now.driver.name, person: !now.driver.program } : {};
      const driver = now?.local ? LOCAL_DRIVER : remote;
      if (!isDeepStrictEqual(driver, last)) file.event("driver", driver);
      last = driver;
    });
    for (const action of this.#lastActions.values())
      file.event("action", { ...messageOf(action), earlier: true });
    const action = (given: Action): void => file.event("action", messageOf(given));
    const joints = (positions: EpisodeMessages["joints"]): void => file.event("joints", positions);
    const odometry = (twist: EpisodeMessages["odometry"]): void => file.event("odometry", twist);
    events.on("action", action).on("joints", joints).on("odometry", odometry);
    onAbort(signal, () => events.off("action", action).off("joints", joints).off("odometry", odometry));
  }

  #recordChannels(file: EpisodeFile, signal: AbortSignal): void {
    const state = this.#context.manifest
      .get()
      .channels.filter(
        ({ encoding, direction }) => direction !== Direction.TX && STATE_ENCODINGS.includes(encoding),
      );
    for (const name of new Set([...state.map(({ name }) => name), ...(this.#options.channels ?? [])])) {
      const messageOf = channelMessages(name);
      this.#parts.channels.tap(name, (frame) => file.write(messageOf(frame), frame.captureMs), signal);
    }
  }

  #recordCameras(
    file: EpisodeFile,
    cameras: string[],
    signal: AbortSignal,
    onFirstFrames: () => void,
  ): Map<string, number | undefined> {
    const newestMs = new Map<string, number | undefined>(cameras.map((name) => [name, undefined]));
    const awaited = new Set(cameras);
    if (awaited.size === 0) onFirstFrames();
    for (const name of cameras) {
      const write: Parameters<typeof recordCamera>[3] = (message, { captureMs }) => {
        // Readers sort by time, and video decodes only in the order in which it came.
        const timeMs = Math.max(captureMs, newestMs.get(name) ?? captureMs);
        newestMs.set(name, timeMs);
        file.write(message, timeMs);
        if (awaited.delete(name) && awaited.size === 0) onFirstFrames();
      };
      recordCamera(this.#parts.media, name, "full", write, signal);
    }
    return newestMs;
  }
}

function messageOf({ stream, values, cause, by, seen }: Action): EpisodeMessages["action"] {
  return {
    stream,
    values,
    cause,
    by: by?.name,
    person: by?.person,
    camera: seen?.camera,
    frame_capture_ms: seen?.captureMs,
  };
}
