import { createClient } from "@connectrpc/connect";
import type { VideoFrame as RelayedFrame } from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { RouterService } from "../../../protocol/gen/reins/v1/router_pb.ts";
import { callBidiStream } from "../../../protocol/rpc/call-stream.ts";
import { redial } from "../../../protocol/rpc/redial.ts";
import { captureMsOf } from "../../../protocol/video/timestamp.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { newestOnly } from "../../../util/async/newest.ts";
import { Value } from "../../../util/async/value.ts";
import { ClockOffset } from "../../../util/clock-offset.ts";
import { REDIAL_MS } from "../context.ts";
import { h264CodecOf } from "./h264-codec.ts";
import type { PlayerOptions } from "./player.ts";
import { Reporter } from "./reporter.ts";

/** A decoder this many frames behind starts again at a keyframe. */
const MAX_DECODE_QUEUE = 15;
const MAX_FAILURES = 3;

/** Browsers give WebCodecs only to a secure page, and some have no H.264 in it. */
export const decodesH264 = new Value("VideoDecoder" in globalThis);

/** Takes a frame, and returns whether it needs a keyframe to go on. */
type Decode = (frame: RelayedFrame) => boolean;
type Show = (image: CanvasImageSource, width: number, height: number, timestamp: number) => void;

/** Plays a rendition through the router until the signal aborts. */
export function playRelay(
  { context, rendition, screen, isMainView, onStatus, onFrame }: PlayerOptions,
  signal: AbortSignal,
): void {
  const { viewerId, transport, company } = context;
  const call = (): Promise<void> =>
    callBidiStream(createClient(RouterService, transport).watchVideo, { signal }, (stream) => {
      const clock = new ClockOffset();
      const reporter = new Reporter(
        {
          rendition,
          company,
          isMainView,
          onStatus,
          eachFrame: true,
          send: (report) => stream.send({ report, viewerId }),
        },
        stream.signal,
      );
      const show: Show = (image, width, height, timestamp) => {
        const [via, captureMs] = [rendition.jpeg ? "jpeg" : "websocket", captureMsOf(timestamp)] as const;
        if (stream.signal.aborted) return;
        screen.showImage(image, width, height);
        onFrame({ via, captureMs, takenMs: captureMs - clock.lowerBoundMs, width, height });
      };
      const decode = rendition.jpeg ? jpegDecoder(show) : h264Decoder(show, stream.signal);
      return ({ frame, status, clockMs }) => {
        if (status) reporter.hear(status);
        if (!frame) return;
        clock.observe(clockMs, performance.now());
        reporter.wantsKeyframe = decode(frame);
        reporter.arrived(frame.timestamp, performance.now());
      };
    });
  // A final error ends the session, which the robot's link reports.
  redial({ signal, delayMs: REDIAL_MS }, call).catch(() => {});
}

function jpegDecoder(show: Show): Decode {
  const decode = async ({ data, timestamp }: RelayedFrame): Promise<void> => {
    const bitmap = await createImageBitmap(
      new Blob([data as Uint8Array<ArrayBuffer>], { type: "image/jpeg" }),
    );
    show(bitmap, bitmap.width, bitmap.height, timestamp);
    bitmap.close();
  };
  // A frame that does not decode is not shown, and the one before it grows stale.
  const push = newestOnly(decode, () => {});
  return (frame) => {
    push(frame);
    return false;
  };
}

function h264Decoder(show: Show, signal: AbortSignal): Decode {
  let decoder: VideoDecoder | undefined;
  let [configured, failures] = ["", 0];
  const close = (): unknown => decoder?.state === "configured" && decoder.close();
  onAbort(signal, close);
  const callbacks: VideoDecoderInit = {
    output(image) {
      failures = 0;
      show(image, image.displayWidth, image.displayHeight, image.timestamp);
      image.close();
    },
    error({ name }) {
      if (name === "NotSupportedError" || ++failures >= MAX_FAILURES) decodesH264.set(false);
    },
  };
  return ({ data, key, timestamp }) => {
    const codec = key ? h264CodecOf(data) : configured;
    if (codec !== configured || (decoder?.decodeQueueSize ?? 0) > MAX_DECODE_QUEUE) close();
    if (decoder?.state !== "configured") {
      if (!key) return true;
      [decoder, configured] = [new VideoDecoder(callbacks), codec];
      decoder.configure({ codec, optimizeForLatency: true });
    }
    decoder.decode(new EncodedVideoChunk({ type: key ? "key" : "delta", timestamp, data }));
    return false;
  };
}
