import { CodecProcess } from "../../media/codec/codec-process.ts";
import { encodeJpeg } from "../../media/video/images.ts";
import { startsStream } from "../../media/video/video-units.ts";

/** High, so that the second compression adds little to the first. */
const JPEG_QUALITY = 90;

/** Returns what makes each frame of one camera's H.264, in order, into a JPEG. A frame with no picture gives none. */
export function h264ToJpeg(signal: AbortSignal): (data: Uint8Array) => Promise<Uint8Array | undefined> {
  let codec: CodecProcess | undefined;
  return async (data) => {
    codec ??= new CodecProcess(signal);
    const key = startsStream({ format: "h264", data });
    const { picture } = await codec.call({ op: "load", format: "h264", key, captureMs: 0 }, data);
    if (!picture) return undefined;
    const size = { width: picture.width, height: picture.height };
    const rgb = await codec.call({ op: "rgb", ...size });
    return (await encodeJpeg({ layout: "rgb", ...size, data: rgb.data }, JPEG_QUALITY)).data;
  };
}
