import { startsStream, videoCodecOf } from "../../media/video/video-units.ts";
import { every } from "../../util/async/lifetime.ts";
import type { Picture, Robot } from "../index.ts";
import { h264ToJpeg } from "./h264-to-jpeg.ts";
import type { Outlet } from "./outlet.ts";

/** How far back a keyframe is looked for, and how many units are kept since the last. */
const KEYFRAME_REACH_NS = 15_000_000_000n;
const MAX_UNITS = 600;
const REPEAT_MS = 250;

/**
 * Returns what gives a picture that can be sent again and again, for the frames since a keyframe. A frame of H.264
 * cannot be, and a paused video would count as stale, so its last frame is decoded here. Undefined until it has been.
 */
function stillMaker(signal: AbortSignal): (frames: Picture[]) => Picture | undefined {
  const toJpeg = h264ToJpeg(signal);
  let decoded: { frames: Picture[]; count: number; still?: Picture } = { frames: [], count: 0 };
  let busy = false;
  return (frames) => {
    const [first] = frames;
    if (frames.length <= 1) return first;
    if (busy || frames.length >= MAX_UNITS || videoCodecOf(first?.format ?? "") !== "h264") return undefined;
    const done = decoded.frames === frames ? decoded.count : 0;
    if (done === frames.length) return decoded.still;
    const next: typeof decoded = { frames, count: frames.length };
    [decoded, busy] = [next, true];
    toJpeg(frames.slice(done).map(({ data }) => data))
      .then((data) => (next.still = data && { format: "jpeg", data }))
      // The camera's own pipeline gets the same frames, and says what is wrong with them.
      .catch(() => {})
      .finally(() => (busy = false));
    return undefined;
  };
}

/** A camera that shows its current picture to a newcomer too, as it must while the recording is paused. */
export function offerCamera(robot: Robot, name: string, pictureOf: (data: Uint8Array) => Picture): Outlet {
  /** The last picture, or for video every unit since the last keyframe. */
  let current: Picture[] = [];
  let sentSinceTick = false;
  const camera = robot.addCamera(name, {
    source: ({ send }, watched) => {
      for (const picture of current) send(picture);
      const stillOf = stillMaker(watched);
      every(REPEAT_MS, watched, () => {
        const still = sentSinceTick ? undefined : stillOf(current);
        if (still) send(still);
        sentSinceTick = false;
      });
    },
  });
  return {
    reachNs: KEYFRAME_REACH_NS,
    standsAlone(data) {
      try {
        return startsStream(pictureOf(data));
      } catch {
        // Sending it reports why.
        return true;
      }
    },
    send(data) {
      const picture = pictureOf(data);
      if (startsStream(picture)) current = [picture];
      else if (current.length < MAX_UNITS) current.push(picture);
      sentSinceTick = true;
      camera.send(picture);
    },
  };
}
