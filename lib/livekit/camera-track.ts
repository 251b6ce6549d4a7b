import { every, onAbort } from "../async/lifetime.ts";
import { follow, type ReadonlyValue, until } from "../async/value.ts";
import { resize } from "../video/images.ts";
import { newestOnly } from "../video/newest.ts";
import type { Caps, Pixels, Timed } from "../video/picture.ts";
import { MIN_STAMPED_WIDTH, STAMPED_TRACK } from "../video/stamp.ts";
import { Stamper } from "../video/stamper.ts";
import { keepRoom, type RoomEntry } from "./room.ts";

/** A paused camera's last picture is sent again, with its own time, so that a newcomer gets it and its age. */
const REPEAT_MS = 400;
/** LiveKit's DegradationPreference, which its client does not export: a narrow link makes the picture coarser, not older. */
const MAINTAIN_FRAMERATE = 1;

/**
 * Encodes pictures into one H.264 track, as a participant of its own, until the signal aborts.
 * Nothing is encoded while `pictures` is undefined.
 */
export function publishPixels(
  camera: string,
  entry: RoomEntry,
  { maxHz, maxBitrate }: Pick<Required<Caps>, "maxHz" | "maxBitrate">,
  pictures: ReadonlyValue<Timed<Pixels> | undefined>,
  signal: AbortSignal,
): Promise<void> {
  return keepRoom(`camera "${camera}"`, entry, signal, async (room, rtc, connection) => {
    const { VideoBufferType } = rtc;
    const types = { rgb: VideoBufferType.RGB24, rgba: VideoBufferType.RGBA, i420: VideoBufferType.I420 };
    const stamper = new Stamper();
    const first = stamper.stamp(
      await enlarged((await until(pictures, Boolean, connection)) as Timed<Pixels>),
    );
    const source = new rtc.VideoSource(first.width, first.height);
    const track = rtc.LocalVideoTrack.createVideoTrack(STAMPED_TRACK, source);
    onAbort(connection, () => void track.close());
    const capture = ({ data, width, height, layout }: Pixels): void => {
      if (!connection.aborted) source.captureFrame(new rtc.VideoFrame(data, width, height, types[layout]));
    };
    // Until it has had a frame, the source sends black ones of its own.
    capture(first);
    const options = new rtc.TrackPublishOptions({
      source: rtc.TrackSource.SOURCE_CAMERA,
      videoCodec: rtc.VideoCodec.H264,
      simulcast: false,
      // The encoder drops frames that come early for its rate, and the camera has capped that already.
      videoEncoding: { maxBitrate: BigInt(Math.round(maxBitrate)), maxFramerate: Math.ceil(maxHz * 2) },
      degradationPreference: MAINTAIN_FRAMERATE,
    });
    await room.localParticipant?.publishTrack(track, options);

    const send = newestOnly<Timed<Pixels> | undefined>(
      async (pixels) => pixels && capture(stamper.stamp(await enlarged(pixels))),
      ({ message }) => entry.log.debug(`camera "${camera}" lost a frame: ${message}`),
    );
    follow(pictures, connection, send);
    let last: unknown;
    every(REPEAT_MS, connection, () => {
      if (pictures.get() === last) send(pictures.get());
      last = pictures.get();
    });
  });
}

/** A tiny picture has no room for the stamp. */
async function enlarged(pixels: Timed<Pixels>): Promise<Timed<Pixels>> {
  const scale = Math.ceil(MIN_STAMPED_WIDTH / pixels.width);
  if (scale === 1) return pixels;
  const size = { width: pixels.width * scale, height: Math.min(pixels.height * scale, 1920) };
  return { ...(await resize(pixels, size)), captureMs: pixels.captureMs };
}
