import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import type { RoomEntry } from "../../media/sfu/room.ts";
import { keepTrack } from "../../media/sfu/track.ts";
import { inputOf } from "../../media/source/ffmpeg-input.ts";
import { ffmpegSource } from "../../media/source/ffmpeg-source.ts";
import { relayTo } from "../../media/source/rtsp-relay.ts";
import { type Caps, type Picture, withDefaults } from "../../media/video/picture.ts";
import { Pipeline } from "../../media/video/pipeline.ts";
import { SMALL } from "../../media/video/rendition.ts";
import { Renditions } from "../../media/video/renditions.ts";
import type {
  EncodeJob,
  EncodeRequest,
  EncodeResponseSchema,
} from "../../protocol/gen/reins/v1/encoder_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { reasonOf } from "../../protocol/rpc/reason.ts";
import { within } from "../../util/async/lifetime.ts";
import { retry } from "../../util/async/retry.ts";
import { Value } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import { ClockOffset } from "../../util/clock-offset.ts";
import type { Caller } from "../shared/caller.ts";
import type { ServiceContext } from "../shared/service.ts";
import { MainTrack } from "./main-track.ts";

const RETRY_MS = 500;
/** What a robot may ask of a worker. */
const MOST = { maxHz: 60, maxSide: 4096, maxBitrate: 20_000_000 };

export type JobReport = MessageInitShape<typeof EncodeResponseSchema>;

/** One camera's tracks, made on this worker from the robot's JPEG frames, an RTSP address or the robot's main track. */
export class Job {
  readonly #context: ServiceContext;
  readonly #caller: Caller;
  readonly #camera: string;
  readonly #caps: Required<Caps>;
  readonly #signal: AbortSignal;
  readonly #clock = new ClockOffset();
  readonly #watched = { main: new Value(false), small: new Value(false) };
  readonly #pipeline: Pipeline;
  readonly #renditions: Renditions;
  readonly #robotNow = (): number => monotonicMs() + this.#clock.lowerBoundMs;
  readonly #mainTrack: MainTrack | undefined;
  #problem = "";

  constructor(
    context: ServiceContext,
    caller: Caller,
    job: EncodeJob,
    signal: AbortSignal,
    report: () => void,
  ) {
    this.#context = context;
    this.#caller = caller;
    this.#camera = job.camera;
    this.#signal = signal;
    const capped = (value: number, most: number): number | undefined =>
      value > 0 ? Math.min(value, most) : undefined;
    const maxSide = job.fromTrack ? SMALL.maxSide : MOST.maxSide;
    this.#caps = withDefaults({
      maxHz: capped(job.maxHz, MOST.maxHz),
      maxWidth: capped(job.maxWidth, maxSide),
      maxHeight: capped(job.maxHeight, maxSide),
      maxBitrate: capped(job.maxBitrate, MOST.maxBitrate),
    });
    const onOutcome = (error: unknown): void => {
      this.#problem = error ? reasonOf(error) : "";
    };
    const onKeyframeRequest = job.fromTrack ? () => this.#mainTrack?.requestKeyframe() : undefined;
    this.#pipeline = new Pipeline({ ...this.#caps, onKeyframeRequest }, this.#robotNow, signal, onOutcome);
    this.#mainTrack = job.fromTrack ? new MainTrack(this.#pipeline, report) : undefined;
    this.#renditions = new Renditions(this.#pipeline, this.#caps, this.#robotNow);
  }

  get report(): JobReport {
    const { received, flows } = this.#mainTrack ?? {};
    return { problem: this.#anyProblem(), received, ready: flows };
  }

  /** Returns the answer to a page's report, if there is one. */
  hear({ robotMs, main, small, report, viewer, drives, stamp }: EncodeRequest): JobReport | undefined {
    this.#clock.observe(robotMs, monotonicMs());
    this.#watched.main.set(main);
    this.#watched.small.set(small);
    if (stamp) this.#mainTrack?.confirm(stamp);
    if (!report) return undefined;
    const { audience } = this.#renditions;
    if (drives || audience.driver === viewer) audience.driver = drives ? viewer : undefined;
    const status = this.#renditions.hear(viewer, false, report);
    return status && { problem: this.#anyProblem(), viewer, status };
  }

  /** Resolves once the signal has aborted and the tracks are gone. */
  async run(livekitUrl: string, pull: URL | undefined): Promise<void> {
    const signal = this.#signal;
    const tracks = Object.entries(this.#watched).map(([size, watched]) => {
      const small = size === "small";
      return keepTrack(
        {
          camera: this.#camera,
          small,
          watched,
          renditions: this.#renditions,
          entry: this.#entry(livekitUrl, small),
        },
        signal,
      );
    });
    // With this code no other worker tries, and the robot makes the small track until it asks again.
    await this.#mainTrack?.run(this.#context, this.#caller, this.#camera, signal).catch((error: unknown) => {
      throw new ConnectError(reasonOf(error), Code.FailedPrecondition);
    });
    await retry({ signal, delayMs: RETRY_MS }, async () => {
      const attempt = within(signal);
      await (pull ? this.#pull(pull, attempt) : this.#subscribe(attempt.signal)).catch((error: unknown) => {
        this.#problem = reasonOf(error);
      });
      attempt.abort();
      this.#pipeline.interrupt();
    });
    await Promise.all(tracks);
  }

  #anyProblem(): string {
    return this.#pipeline.noH264.get() || this.#problem;
  }

  readonly #push = (picture: Picture, captureMs: number): void => this.#pipeline.push(picture, captureMs);

  #entry(url: string, small: boolean): RoomEntry {
    const { peers, log } = this.#context;
    const signalling = peers.client(SignallingService, this.#caller);
    const ticket = async (signal: AbortSignal): Promise<string> => {
      const given = (await signalling.getTicket({ camera: this.#camera, small }, { signal })).ticket;
      await signalling.checkParticipant({ identity: given?.identity }, { signal });
      return given?.token ?? "";
    };
    return { url, whipUrl: `${url}/whip/v1`, ticket, log: log.child({ robot: this.#caller.robot }) };
  }

  async #subscribe(signal: AbortSignal): Promise<void> {
    const router = this.#context.peers.client(RouterService, this.#caller);
    for await (const { frame } of router.subscribe({ channel: this.#camera }, { signal }))
      if (frame) this.#push({ format: "jpeg", data: frame.payload }, frame.captureMs);
  }

  async #pull(camera: URL, attempt: AbortController): Promise<void> {
    const { signal } = attempt;
    const address = await relayTo(camera, signal, (error) => attempt.abort(error), { refuseRedirects: true });
    const read = ffmpegSource(inputOf(address), {
      caps: this.#caps,
      copies: ["h264", "jpeg"],
      now: this.#robotNow,
    });
    await read(this.#push, signal);
    signal.throwIfAborted();
  }
}
