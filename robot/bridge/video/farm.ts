import { createClient } from "@connectrpc/connect";
import type { Renditions } from "../../../media/video/renditions.ts";
import type { VideoStatus, ViewerReport } from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { EncoderService } from "../../../protocol/gen/reins/v1/encoder_pb.ts";
import { callBidiStream } from "../../../protocol/rpc/call-stream.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { isFinal, jittered } from "../../../protocol/rpc/redial.ts";
import { closeOnSilence } from "../../../protocol/rpc/silence.ts";
import { every, onAbort } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import { follow, type ReadonlyValue, Value } from "../../../util/async/value.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";
import type { Clock } from "../../../util/clock.ts";
import type { Hub } from "../link/hub.ts";
import type { RunningCamera } from "./camera.ts";

const CLOCK_MS = 1000;
const RETRY_MS = 500;
const REFUSED_RETRY_MS = 5000;
/** Longer than the farm takes to give up on a worker of its own. */
const SILENCE_MS = 3000;

export interface FarmJobParts {
  /** Whether each of the camera's tracks is watched. */
  main: ReadonlyValue<boolean>;
  small: ReadonlyValue<boolean>;
  renditions: Renditions;
  now: Clock;
  answer(viewer: string, status: VideoStatus): void;
}

/**
 * Has a hub's farm make a camera's tracks while they are watched. For a camera that the robot encodes, the farm makes
 * the small track of the main one, while both are watched.
 */
export class FarmJob {
  /** The farm has taken the small track over from the robot. That lasts as long as the call. */
  readonly tookOver = new Value(false);
  readonly #camera: RunningCamera;
  readonly #hub: Hub;
  readonly #parts: FarmJobParts;
  readonly #fromTrack: boolean;
  #send: (fields: object) => void = () => {};

  constructor(camera: RunningCamera, hub: Hub, parts: FarmJobParts, signal: AbortSignal) {
    this.#camera = camera;
    this.#hub = hub;
    this.#parts = parts;
    this.#fromTrack = !camera.settings.farm;
    const { main, small } = parts;
    const needed = (): boolean => (this.#fromTrack ? main.get() && small.get() : main.get() || small.get());
    whileTrue(derived([main, small], signal, needed), signal, (watched) => {
      onAbort(watched, () => this.#report(""));
      void retry(
        {
          signal: watched,
          delayMs: (error) => jittered(this.#fromTrack || isFinal(error) ? REFUSED_RETRY_MS : RETRY_MS),
          onEnd: (error) => error && this.#report(reasonOf(error)),
        },
        () => this.#call(watched),
      );
    });
  }

  /** Passes a page's report on to the worker, if that makes its rendition. Returns whether it does. */
  forward(viewer: string, report: ViewerReport): boolean {
    if (this.#fromTrack && !(report.rendition?.small && this.tookOver.get())) return false;
    const { audience } = this.#parts.renditions;
    audience.keep(viewer, this.#parts.now());
    // The worker needs no more than whether this page drives, and each byte here is on the robot's uplink.
    this.#send({ viewer, report, drives: viewer === audience.driver });
    return true;
  }

  #call(signal: AbortSignal): Promise<void> {
    const { main, small, renditions, now, answer } = this.#parts;
    const { pull, maxHz, maxWidth, maxHeight, maxBitrate } = this.#camera.settings;
    const fromTrack = this.#fromTrack;
    const job = { camera: this.#camera.camera.name, pull, fromTrack, maxHz, maxWidth, maxHeight, maxBitrate };
    return callBidiStream(createClient(EncoderService, this.#hub.transport).encode, { signal }, (stream) => {
      const heard = closeOnSilence(stream, SILENCE_MS, "the encoder farm");
      const send = (fields = {}): void =>
        stream.send({
          ...fields,
          robotMs: now(),
          main: !fromTrack && main.get(),
          small: fromTrack ? this.tookOver.get() : small.get(),
        });
      send({ job });
      this.#send = send;
      every(CLOCK_MS, stream.signal, send);
      for (const watched of [main, small, this.tookOver]) follow(watched, stream.signal, () => send());
      onAbort(stream.signal, () => this.tookOver.set(false));
      return ({ problem, viewer, status, received, ready }) => {
        heard();
        this.#report(problem);
        if (received.length > 0) send({ stamp: renditions.checkMain(received) });
        if (ready) this.tookOver.set(true);
        if (!status) return;
        // Only the robot knows who can keep up with the main rendition.
        const watch = { viewer, relayed: false, small: true, jpeg: false };
        answer(
          viewer,
          fromTrack ? { ...status, useSmall: renditions.audience.mustUseSmall(watch, now()) } : status,
        );
      };
    });
  }

  #report(problem: string): void {
    const { farmProblem, camera } = this.#camera;
    const facts = { camera: camera.name };
    if (this.#fromTrack) {
      if (problem) this.#hub.log.debug(facts, `the robot makes the small rendition itself: ${problem}`);
      return;
    }
    if (problem && problem !== farmProblem.get()) this.#hub.log.warn(facts, problem);
    farmProblem.set(problem);
  }
}
