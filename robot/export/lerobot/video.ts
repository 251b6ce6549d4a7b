import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import { CodecProcess } from "../../../media/codec/codec-process.ts";
import type { Size } from "../../../media/video/images.ts";
import { startsStream } from "../../../media/video/video-units.ts";
import { CompressedVideoSchema } from "../../../protocol/gen/foxglove/compressed_video_pb.ts";
import { FrameSchema } from "../../../protocol/gen/reins/v1/channel_pb.ts";
import { type Subprocess, spawnSubprocess } from "../../../util/child-process.ts";
import type { Message } from "../../replay/formats/blocks.ts";
import { PixelCounts } from "./stats.ts";

/** Training reads single frames at random, so every second one is a keyframe, as in LeRobot's own videos. */
const ENCODING =
  "-c:v libx264 -preset veryfast -crf 18 -g 2 -bf 0 -pix_fmt yuv420p -colorspace smpte170m".split(" ");

/** One camera of a dataset. Its size is that of its first picture, and later ones are scaled to it. */
export class DatasetCamera {
  readonly pixels = new PixelCounts();
  readonly #codec: CodecProcess;
  size: Size | undefined;

  constructor(signal: AbortSignal) {
    this.#codec = new CodecProcess(signal);
  }

  /** Give it every frame, in order. */
  async decode({ topic, data: message }: Message): Promise<void> {
    if (topic.schema?.name === FrameSchema.typeName) {
      await this.#codec.call(
        { op: "load", format: "mjpeg", captureMs: 0 },
        fromBinary(FrameSchema, message).payload,
      );
    } else {
      const { data } = fromBinary(CompressedVideoSchema, message);
      await this.#codec.call(
        { op: "load", format: "h264", key: startsStream({ format: "h264", data }), captureMs: 0 },
        data,
      );
    }
  }

  /** The last frame, as RGB. */
  async picture(): Promise<Size & { data: Uint8Array }> {
    if (!this.size) {
      const { picture } = await this.#codec.call({ op: "describe" });
      if (!picture) throw new Error("its video does not decode");
      this.size = { width: picture.width & ~1, height: picture.height & ~1 };
    }
    return { ...this.size, data: (await this.#codec.call({ op: "rgb", ...this.size })).data };
  }
}

/** One episode's MP4 of one camera, with one picture for each row. */
export class VideoWriter {
  readonly pixels = new PixelCounts();
  readonly #camera: DatasetCamera;
  readonly #options: { path: string; fps: number; signal: AbortSignal };
  /** By frame, how many rows show it. */
  readonly #uses = new Map<number, number>();
  #frame = 0;
  #encoder: Subprocess | undefined;

  /** `frames` has the index of each row's frame. */
  constructor(
    camera: DatasetCamera,
    frames: number[],
    options: { path: string; fps: number; signal: AbortSignal },
  ) {
    this.#camera = camera;
    this.#options = options;
    for (const frame of frames) this.#uses.set(frame, (this.#uses.get(frame) ?? 0) + 1);
  }

  async add(message: Message): Promise<void> {
    await this.#camera.decode(message);
    const uses = this.#uses.get(this.#frame++);
    if (!uses) return;
    const { data, width, height } = await this.#camera.picture();
    this.pixels.addPicture(data, uses);
    const { path, fps, signal } = this.#options;
    if (!this.#encoder) {
      await mkdir(dirname(path), { recursive: true });
      const input = `-v error -f rawvideo -pix_fmt rgb24 -s ${width}x${height} -framerate ${fps} -i -`.split(
        " ",
      );
      this.#encoder = spawnSubprocess(["ffmpeg", ...input, ...ENCODING, path], signal);
    }
    const { child, ended } = this.#encoder;
    for (let use = 0; use < uses; use++)
      if (await new Promise((resolve) => child.stdin.write(data, resolve)))
        throw new Error(`ffmpeg failed: ${await ended}`);
  }

  async finish(): Promise<void> {
    const { child, ended } = this.#encoder as Subprocess;
    child.stdin.end();
    const words = await ended;
    if (child.exitCode !== 0) throw new Error(`ffmpeg failed: ${words}`);
    this.#camera.pixels.add(this.pixels);
  }
}
