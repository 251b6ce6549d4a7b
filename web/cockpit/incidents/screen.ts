import { h264CodecOf, type RecordedPicture } from "../../sdk/index.ts";
import { Store } from "../common/store.ts";

/** The player waits for a decoder that is this many frames behind. */
const MAX_DECODE_QUEUE = 8;
const NO_DECODER =
  "This page cannot decode H.264. Open it by HTTPS or on localhost, or download the incident and use reins replay.";

/** Draws one recorded camera on a canvas of its own. */
export class Screen {
  readonly canvas = document.createElement("canvas");
  /** Why it shows nothing. Empty when it shows a picture. */
  readonly problem = new Store("");
  #decoder: VideoDecoder | undefined;
  /** Counts resets, so that a JPEG from before one is not drawn after it. */
  #run = 0;

  /** Resolves when it can take another. A picture that is not `shown` is decoded only for those after it. */
  async push({ format, data, key }: RecordedPicture, shown: boolean): Promise<void> {
    if (format === "jpeg") return this.#drawJpeg(data);
    if (!("VideoDecoder" in globalThis)) return this.problem.set(NO_DECODER);
    if (key) this.#configure(h264CodecOf(data));
    const decoder = this.#decoder;
    if (decoder?.state !== "configured") return;
    decoder.decode(new EncodedVideoChunk({ type: key ? "key" : "delta", timestamp: Number(shown), data }));
    while (decoder.state === "configured" && decoder.decodeQueueSize > MAX_DECODE_QUEUE)
      await new Promise((resolve) => setTimeout(resolve));
  }

  /** Forgets the frames in work. The last picture stays until the next is drawn. */
  reset(): void {
    this.#run++;
    if (this.#decoder?.state === "configured") this.#decoder.close();
  }

  blank(): void {
    this.problem.set("No picture at this time.");
  }

  #configure(codec: string): void {
    if (this.#decoder?.state !== "configured")
      this.#decoder = new VideoDecoder({
        output: (image) => {
          if (image.timestamp > 0) this.#draw(image, image.displayWidth, image.displayHeight);
          image.close();
        },
        error: ({ name }) =>
          this.problem.set(name === "NotSupportedError" ? NO_DECODER : "This part of the video is damaged."),
      });
    this.#decoder.configure({ codec, optimizeForLatency: true });
  }

  async #drawJpeg(data: Uint8Array): Promise<void> {
    const run = this.#run;
    const image = await createImageBitmap(new Blob([data as Uint8Array<ArrayBuffer>])).catch(() => undefined);
    if (!image) return this.problem.set("This picture is damaged.");
    if (run === this.#run) this.#draw(image, image.width, image.height);
    image.close();
  }

  #draw(image: CanvasImageSource, width: number, height: number): void {
    const { canvas } = this;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d")?.drawImage(image, 0, 0);
    if (this.problem.get()) this.problem.set("");
  }
}
