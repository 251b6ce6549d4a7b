import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import {
  type VideoStatus,
  VideoStatusSchema,
  type ViewerReport,
  ViewerReportSchema,
} from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { SignallingService } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { redial } from "../../../protocol/rpc/redial.ts";
import { BRIDGE_IDENTITY, cameraIdentity } from "../../../protocol/sfu/identity.ts";
import { CaptureTimes } from "../../../protocol/video/capture-times.ts";
import { renditionKey, VIDEO_TOPIC } from "../../../protocol/video/reports.ts";
import { TICKS_PER_MS, unwrap } from "../../../protocol/video/timestamp.ts";
import { aborted, onAbort, within } from "../../../util/async/lifetime.ts";
import { retry } from "../../../util/async/retry.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";
import { whileDefined } from "../../../util/async/while-defined.ts";
import { ClockOffset } from "../../../util/clock-offset.ts";
import { REDIAL_MS } from "../context.ts";
import { type PageRoom, troubleOf } from "../sfu/room.ts";
import type { PlayerOptions } from "./player.ts";
import { Reporter } from "./reporter.ts";
import { BLANK_WIDTH } from "./screen.ts";

/** Longer than it takes for LiveKit's blank frames to be followed by the sender's. */
const SHIFTED_MS = 1500;

/** A WHIP sender's clock is its own, so its quickest frame counts as new. That shows freezes and growing delay. */
export function whipTimer(): (rtpTimestamp: number, robotMs: number) => number {
  const clock = new ClockOffset();
  let timestamp: number | undefined;
  return (rtpTimestamp, robotMs) => {
    timestamp = unwrap(rtpTimestamp, timestamp ?? rtpTimestamp);
    return clock.toLocal(timestamp / TICKS_PER_MS, robotMs);
  };
}

let hasH264 = false;

/** Asking takes milliseconds, so a yes is kept. A no may change, as when Firefox has fetched its decoder. */
export function playsH264Tracks(): boolean {
  hasH264 ||=
    globalThis.RTCRtpReceiver?.getCapabilities("video")?.codecs.some(({ mimeType }) =>
      /h264/i.test(mimeType),
    ) === true;
  return hasH264;
}

/** Plays a rendition through the SFU until the signal aborts. */
export function playTrack(room: PageRoom, whip: boolean, options: PlayerOptions, signal: AbortSignal): void {
  const { context, rendition, screen, onFrame } = options;
  const signalling = createClient(SignallingService, context.transport);
  // A page that cannot get into the room would have the robot encode for nobody.
  whileTrue(
    derived([room.state], signal, () => !troubleOf(room.state.get())),
    signal,
    (asking) => {
      const call = async (): Promise<void> => {
        for await (const _ of signalling.watchCamera(rendition, { signal: asking }));
      };
      // A final error ends the session, which the robot's link reports.
      redial({ signal: asking, delayMs: REDIAL_MS }, call).catch(() => {});
    },
  );

  // Once LiveKit has shifted a subscription's timestamps, only a new subscription has the sender's again.
  void retry({ signal, delayMs: REDIAL_MS }, () => {
    const subscription = within(signal);
    const track = room.subscribe(cameraIdentity(rendition.camera, rendition.small), subscription.signal);
    whileDefined(track, subscription.signal, (track, subscribed) => {
      const show: Show = (captureMs, { width, height }) => {
        const offsetMs = room.clock.estimateMs;
        if (offsetMs === undefined || captureMs === undefined) return;
        screen.showTrack(width, height);
        onFrame({ via: "webrtc", captureMs, takenMs: captureMs - offsetMs, width, height });
      };
      const present = whip
        ? showWhipFrames(room, show)
        : showConfirmedFrames(options, show, () => subscription.abort(), subscribed);
      whileDefined(screen.player, subscribed, (video, playing) =>
        play(video, track, playing, (frame) => {
          if (frame.rtpTimestamp === undefined || frame.width <= BLANK_WIDTH) screen.freeze();
          else present(frame as Presented);
        }),
      );
      onAbort(subscribed, screen.freeze);
    });
    return aborted(subscription.signal);
  });
}

type Presented = VideoFrameCallbackMetadata & { rtpTimestamp: number };
type Show = (captureMs: number | undefined, frame: Presented) => void;

function showWhipFrames({ clock }: PageRoom, show: Show): (frame: Presented) => void {
  const timer = whipTimer();
  return (frame) => {
    const offsetMs = clock.estimateMs;
    if (offsetMs !== undefined) show(timer(frame.rtpTimestamp, performance.now() + offsetMs), frame);
  };
}

/** Until a frame's time is confirmed, the view keeps that of an earlier one, which can only be too old. */
function showConfirmedFrames(
  options: PlayerOptions,
  show: Show,
  onShifted: () => void,
  signal: AbortSignal,
): (frame: Presented) => void {
  const times = new CaptureTimes();
  let newest: Presented | undefined;
  let deniedSinceMs: number | undefined;
  const onStatus = (status: VideoStatus): void => {
    options.onStatus(status);
    if (!status.stamp || !newest || signal.aborted) return;
    const waited = times.captureMs === undefined;
    times.confirm(status.stamp);
    reporter.wantsStamp = times.captureMs === undefined;
    if (waited) show(times.captureMs, newest);
    deniedSinceMs = status.stamp.captureMs === undefined ? (deniedSinceMs ?? performance.now()) : undefined;
    if (performance.now() - (deniedSinceMs ?? Infinity) > SHIFTED_MS) onShifted();
  };
  const reporter = reportByPackets({ ...options, onStatus }, signal);
  return (frame) => {
    newest = frame;
    if (!times.receive(frame.rtpTimestamp)) options.screen.freeze();
    reporter.wantsStamp = times.captureMs === undefined;
    reporter.arrived(frame.rtpTimestamp, frame.receiveTime ?? performance.now());
    show(times.captureMs, frame);
  };
}

function reportByPackets(options: PlayerOptions, signal: AbortSignal): Reporter {
  const {
    context: { packets, company },
    rendition,
    isMainView,
    onStatus,
  } = options;
  const send = (report: ViewerReport): void =>
    void packets.send(VIDEO_TOPIC, toBinary(ViewerReportSchema, report), {
      to: [BRIDGE_IDENTITY],
      reliable: report.ended,
    });
  const reporter = new Reporter({ rendition, isMainView, company, onStatus, eachFrame: false, send }, signal);
  const hear = (data: Uint8Array, from: string): void => {
    const status = from === BRIDGE_IDENTITY ? fromBinary(VideoStatusSchema, data) : undefined;
    if (status?.rendition && renditionKey(status.rendition) === renditionKey(rendition))
      reporter.hear(status);
  };
  onAbort(signal, packets.on(VIDEO_TOPIC, hear));
  onAbort(signal, () => send(create(ViewerReportSchema, { rendition, ended: true })));
  return reporter;
}

function play(
  video: HTMLVideoElement,
  track: MediaStreamTrack,
  signal: AbortSignal,
  onPresented: (frame: VideoFrameCallbackMetadata) => void,
): void {
  video.srcObject = new MediaStream([track]);
  const resume = (): void => void video.play().catch(() => {});
  // A browser pauses a <video> that is moved within its page.
  video.addEventListener("pause", resume, { signal });
  resume();
  const next: VideoFrameRequestCallback = (_now, frame) => {
    request = video.requestVideoFrameCallback(next);
    onPresented(frame);
  };
  let request = video.requestVideoFrameCallback(next);
  onAbort(signal, () => video.cancelVideoFrameCallback(request));
}
