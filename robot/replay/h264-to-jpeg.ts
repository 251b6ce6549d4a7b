import { CodecProcess } from "../../media/codec/codec-process.ts";
import { encodeJpeg } from "../../media/video/images.ts";
import { startsStream } from "../../media/video/video-units.ts";

/** High, so that the second compression adds little to the first. */
const JPEG_QUALITY = 90;

/**
 * Returns what decodes one camera's H.264. Each call takes the next frames, and gives the last picture so far as a
 * JPEG. Make one call at a time.
 */
export function h264ToJpeg(signal: AbortSignal): (frames: Uint8Array[]) => Promise<Uint8Array | undefined> {
  let codec: CodecProcess | undefined;
  return async (frames) => {
    codec ??= new CodecProcess(signal);
    for (const data of frames) {
      const key = startsStream({ format: "h264", data });
      await codec.call({ op: "load", format: "h264", key, captureMs: 0 }, data);
    }
    const { picture } = await codec.call({ op: "describe" });
    if (!picture) return undefined;
    const size = { width: picture.width, height: picture.height };
    const rgb = await codec.call({ op: "rgb", ...size });
    return (await encodeJpeg({ layout: "rgb", ...size, data: rgb.data }, JPEG_QUALITY)).data;
  };
}
