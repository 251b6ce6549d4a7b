import { Rendition } from "../../../media/video/rendition.ts";
import { SkipCounter } from "../../../media/video/skip-counter.ts";
import { type StoredFrame, StoredRendition } from "../../../media/video/stored-rendition.ts";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { onAbort } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import { derived, whileTrue } from "../../../util/async/while.ts";
import type { Log } from "../../../util/log.ts";
import type { RunningCamera } from "./camera.ts";
import type { CameraFrame, CameraTap } from "./types.ts";

/** Gives a camera's frames to a recorder: H.264, or JPEG on a robot that leaves encoding to the farm or has no encoder. */
export function tapCamera(
  running: RunningCamera,
  { quality, onFrame }: CameraTap,
  log: Log,
  signal: AbortSignal,
): void {
  const { camera, settings } = running;
  const pipeline = running.tap(signal);
  const skips = new SkipCounter();
  follow(pipeline.taken, signal, (captureMs) => skips.picture(captureMs));
  const deliver = (format: CameraFrame["format"]) => (frame: StoredFrame) =>
    void Promise.try(onFrame, { ...frame, format, skipped: skips.frame(frame.captureMs) }).catch((error) =>
      log.error(`a tap on "${camera.name}" failed: ${reasonOf(error)}`),
    );
  if (!settings.farm) pipeline.add(new StoredRendition(quality, settings, deliver("h264")), signal);
  // Episodes come in series.
  if (!settings.farm && quality === "full") onAbort(signal, () => running.prepareTap());
  const needsJpeg = derived([pipeline.noH264], signal, () => settings.farm || pipeline.noH264.get() !== "");
  whileTrue(needsJpeg, signal, (needed) => {
    const rendition = new Rendition({ small: false, jpeg: true }, { ...settings, maxBitrate: Infinity });
    rendition.carriers.add({ ready: true, send: deliver("jpeg") });
    pipeline.add(rendition, needed);
  });
}
