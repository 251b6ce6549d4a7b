import { resolve } from "node:path";
import { ffmpegMajor } from "./ffmpeg.ts";
import { relayTo } from "./rtsp-relay.ts";

const NETWORK = /^(rtsps?|https?):\/\//i;
const VIDEO_FILE = /\.(mp4|m4v|mov|mkv|webm|avi)$/i;
const NETWORK_PROTOCOLS = "pipe,rtsp,rtsps,rtp,srtp,udp,tcp,tls,http,https,crypto";

export interface InputOptions {
  /** The size to ask of a device, such as "1280x720". */
  size?: string;
  /** The frames a second to ask of a device. */
  rate?: number;
  /** The format to ask of a device, such as mjpeg, h264 or yuyv422. */
  inputFormat?: string;
}

/** The codecs that the pipeline takes as they come. */
export type Copied = "h264" | "jpeg";

/** How ffmpeg is told to read a source. */
export interface Input {
  args: string[];
  /** Makes what goes to its standard input, for one run, which it may abort. */
  script?(run: AbortController): Promise<string>;
  /** Those that it may be already. */
  codecs: Copied[];
  /** Whether its timestamps are the camera's own. For a bare stream, ffmpeg makes them up. */
  timed: boolean;
  isFile?: boolean;
  /** Whether it is joined between two keyframes, as a network camera is. */
  midStream?: boolean;
  /** Takes an address's secrets out of ffmpeg's words. */
  redact(text: string): string;
}

/** /dev/shm holds ordinary files. */
export const isDevice = (from: string): boolean => /^\/dev\/(?!shm\/)/.test(from);

/** It throws for what it cannot read. */
export function inputOf(from: string, { size, rate, inputFormat }: InputOptions = {}): Input {
  const plain: Omit<Input, "args"> = { codecs: ["h264", "jpeg"], timed: true, redact: (text) => text };
  const live = ["-fpsprobesize", "0", "-thread_type", "slice"];
  const loop = ["-re", "-stream_loop", "-1"];
  if (size !== undefined && !/^\d+x\d+$/.test(size))
    throw new Error(`a size is written as 1280x720, not "${size}"`);
  if (rate !== undefined && !(rate > 0 && Number.isFinite(rate)))
    throw new Error(`a rate is a number of frames a second, not ${rate}`);
  if (isDevice(from)) {
    const asked = [
      ...(size ? ["-video_size", size] : []),
      ...(rate ? ["-framerate", String(rate)] : []),
      ...(inputFormat ? ["-input_format", inputFormat] : []),
    ];
    const codecs = plain.codecs.filter((codec) => inputFormat?.endsWith(codec));
    return { ...plain, args: [...live, "-f", "v4l2", ...asked, "-i", from], codecs };
  }
  if (size ?? rate ?? inputFormat)
    throw new Error("only a device can be asked for a size, a rate or a format");
  const scheme = /^([a-z][a-z\d+.-]*):\/\//i.exec(from)?.[1];
  if (!scheme) return { ...plain, isFile: true, args: [...loop, "-i", `file:${resolve(from)}`] };
  if (!NETWORK.test(from))
    throw new Error(`a camera is a device, a file, or an rtsp or http address, not ${scheme}://`);
  const url = URL.parse(from);
  if (!url)
    throw new Error(
      `that ${scheme}:// address is malformed; in a password, write / as %2F, ? as %3F and # as %23`,
    );

  const [isRtsp, isFile] = [url.protocol.startsWith("rtsp"), VIDEO_FILE.test(url.pathname)];
  const args = [...(isFile ? loop : live), "-protocol_whitelist", NETWORK_PROTOCOLS];
  const network = { ...plain, isFile, timed: isRtsp || isFile, midStream: !isFile };
  if (!url.username && !url.password && !url.search)
    return { ...network, args: [...args, ...(isRtsp ? ["-rtsp_transport", "tcp"] : []), "-i", url.href] };
  // A password, or a token in the query, must not stand on a command line.
  const script = async (run: AbortController): Promise<string> => {
    const naming = (address: string): string =>
      `ffconcat version 1.0\nfile '${address.replaceAll("'", "'\\''")}'\n`;
    // ffmpeg reads rtsps by TCP in any case.
    if (url.protocol !== "rtsp:") return naming(url.href);
    if ((await ffmpegMajor()) >= 5) return `${naming(url.href)}option rtsp_transport tcp\n`;
    // In ffmpeg 4 a script takes no options.
    return naming(await relayTo(url, run.signal, (error) => run.abort(error)));
  };
  return {
    ...network,
    args: [...args, "-f", "concat", "-safe", "0", "-i", "pipe:0"],
    script,
    redact: (text) => text.replace(/\b(rtsps?|https?):\/\/\S+/gi, `${url.protocol}//${url.host}`),
  };
}
