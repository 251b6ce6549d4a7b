import { availableParallelism } from "node:os";
import { MAX_SIDE } from "../video/formats.ts";
import type { Libav, Pointer } from "./libav.ts";
import type { EncodeSettings, LoadSettings, StoredQuality } from "./messages.ts";
import { jpegToVideoRange, type NativeBuffer, type Planes, Scaler } from "./pictures.ts";

const AV_OPT_SEARCH_CHILDREN = 1;
const AV_PICTURE_TYPE_I = 1;
/** H.264 holds back no more pictures than this to reorder them. */
const MAX_REORDERED = 16;

/** x264 counts in bits per second, so it is told of a fixed rate of frames. */
const NOMINAL_HZ = 30;
/** No frame is larger than this many frames' bits, so that a keyframe cannot fill a link's queue. */
const BUFFER_FRAMES = 2;
/** Where the bits allow it. Better would not be seen. */
const QUALITY = 20;
/** Each takes a slice of the same picture, which shortens a frame's wait and adds little work. */
const THREADS = Math.min(4, availableParallelism());
/** Up to this size a slower preset takes no longer than the quickest does at 720p, and gives about 2 dB more. */
const SMALL_PIXELS = 960 * 540;

type Options = Record<string, string | number>;

function setOptions(av: Libav, context: Pointer, options: Options): void {
  for (const [name, value] of Object.entries(options))
    av.setOption(context, name, String(value), AV_OPT_SEARCH_CHILDREN);
}

function open(av: Libav, codec: Pointer, options: Options): Pointer {
  const context = av.newContext(codec);
  setOptions(av, context, options);
  if (av.openContext(context, codec, null) >= 0) return context;
  av.freeContext([context]);
  throw new Error(`libavcodec refuses the settings ${JSON.stringify(options)}`);
}

/** Decodes JPEG or H.264, and keeps each picture's capture time with it. */
export class Decoder {
  readonly #av: Libav;
  readonly #context: Pointer;
  readonly #packet: Pointer;
  readonly #frames: [next: Pointer, held: Pointer];
  /** What has gone in and not yet come out. The oldest time goes with the next picture, so none seems too new. */
  #pending: (LoadSettings & { pts: number })[] = [];
  #count = 0;

  constructor(av: Libav, name: string) {
    this.#av = av;
    const options = { threads: THREADS, thread_type: "slice", max_pixels: MAX_SIDE ** 2 };
    this.#context = open(av, av.findDecoder(name), options);
    this.#packet = av.newPacket();
    this.#frames = [av.newFrame(), av.newFrame()];
  }

  /** A picture is valid until this returns another. */
  decode(
    input: NativeBuffer,
    size: number,
    settings: LoadSettings,
  ): (Planes & { captureMs: number }) | undefined {
    const [av, [next, held], pts] = [this.#av, this.#frames, this.#count++];
    const isJpeg = settings.format === "mjpeg";
    av.packet.write(this.#packet, { data: input.pointer, size, pts });
    if (av.sendPacket(this.#context, this.#packet) < 0)
      throw new Error(`its ${settings.format} does not decode`);
    this.#pending = [...(isJpeg ? [] : this.#pending.slice(-MAX_REORDERED)), { ...settings, pts }];
    let picture: ReturnType<Decoder["decode"]>;
    while (av.receiveFrame(this.#context, next) >= 0) {
      av.clearFrame(held);
      av.moveFrame(held, next);
      const frame = av.frame.read(held);
      // Whatever went in before a keyframe and has not come out by now was broken.
      const keyAt = this.#pending.findIndex((unit) => unit.key && unit.pts === frame.pts);
      const { captureMs } = this.#pending.splice(0, Math.max(keyAt, 0) + 1).at(-1) ?? settings;
      picture = { ...(isJpeg ? jpegToVideoRange(av, frame) : frame), captureMs };
    }
    return picture;
  }
}

/** x264, which holds no frame back and takes a new rate at any frame with no keyframe. */
export class Encoder {
  readonly #av: Libav;
  readonly #scaler: Scaler;
  readonly #frame: Pointer;
  readonly #packet: Pointer;
  #open: { context: Pointer; size: string } | undefined;
  #count = 0;

  constructor(av: Libav) {
    this.#av = av;
    this.#scaler = new Scaler(av);
    this.#frame = av.newFrame();
    this.#packet = av.newPacket();
  }

  /** The access unit is valid until the next call. */
  encode(picture: Planes, { width, height, bits, key, stored }: EncodeSettings): Buffer {
    const av = this.#av;
    const rate = { maxrate: Math.round(bits * NOMINAL_HZ), bufsize: Math.round(bits * BUFFER_FRAMES) };
    const size = `${width}x${height}`;
    if (this.#open?.size !== size) this.close();
    this.#open ??= {
      size,
      context: open(av, av.findEncoder("libx264"), {
        ...optionsFor(width, height),
        ...(stored && storedOptions(stored, width * height)),
        ...rate,
      }),
    };
    const { context } = this.#open;
    setOptions(av, context, rate);
    const ready =
      picture.width === width && picture.height === height && picture.format === av.pixelFormat("yuv420p");
    const { data, linesize, format } = ready
      ? picture
      : this.#scaler.scale(picture, "yuv420p", { width, height });
    const pict_type = key ? AV_PICTURE_TYPE_I : 0;
    av.frame.write(this.#frame, { data, linesize, format, width, height, pict_type, pts: this.#count++ });
    if (av.sendFrame(context, this.#frame) < 0 || av.receivePacket(context, this.#packet) < 0)
      throw new Error("x264 gave no frame");
    const packet = av.packet.read(this.#packet);
    return av.bytesAt(packet.data as Pointer, packet.size);
  }

  close(): void {
    if (this.#open) this.#av.freeContext([this.#open.context]);
    this.#open = undefined;
  }
}

/** A recording waits for nobody, so it takes a slower preset for fewer bytes. */
function storedOptions(quality: StoredQuality, pixels: number): Options {
  return {
    preset: pixels <= SMALL_PIXELS ? "veryfast" : "superfast",
    crf: quality === "full" ? 18 : 33,
    "x264-params": "keyint=infinite:scenecut=0:colormatrix=smpte170m:aq-mode=0:psy=0:weightp=0",
  };
}

function optionsFor(width: number, height: number): Options {
  const small = width * height <= SMALL_PIXELS;
  // Deblocking and arithmetic coding, which "ultrafast" leaves out, give 3 dB for a third more time.
  const tools = small ? "aq-mode=0:psy=0:weightp=0:trellis=1" : "cabac=1:8x8dct=1:deadzone-inter=12";
  return {
    video_size: `${width}x${height}`,
    pixel_format: "yuv420p",
    time_base: `1/${NOMINAL_HZ}`,
    threads: small ? 1 : THREADS,
    thread_type: "slice",
    preset: small ? "superfast" : "ultrafast",
    tune: "zerolatency",
    crf: QUALITY,
    "forced-idr": 1,
    "x264-params": `keyint=infinite:scenecut=0:colormatrix=smpte170m:deblock=2,2:${tools}`,
  };
}
