import { type ReadonlyValue, Value } from "../../../util/async/value.ts";

/** LiveKit ends a track with black frames of its own, which are no picture however new they are. */
export const BLANK_WIDTH = 2;

/** The elements that show one camera. */
export interface Screen {
  /** What is measured to tell whether the picture can be seen, and how large. */
  readonly box: HTMLElement;
  /** The <video> for the track. It goes on playing out of sight while images are shown. */
  readonly player: ReadonlyValue<HTMLVideoElement>;
  showTrack(width: number, height: number): void;
  showImage(image: CanvasImageSource, width: number, height: number): void;
  /** Puts the last picture that `showTrack` saw in the track's place, since a track that ends turns black. */
  freeze(): void;
  remove(): void;
}

type Elements = Omit<Screen, "freeze">;

export function screenIn(element: HTMLElement): Screen {
  const elements = element instanceof HTMLVideoElement ? videoScreen(element) : containerScreen(element);
  /** A reference to the decoder's own frame, and no copy. */
  let held: VideoFrame | undefined;
  const hold = (frame?: VideoFrame): void => {
    held?.close();
    held = frame;
  };
  const showImage: Screen["showImage"] = (...picture) => {
    elements.showImage(...picture);
    hold();
  };
  return {
    ...elements,
    showImage,
    showTrack(width, height) {
      const frame = currentFrame(elements.player.get());
      if (frame) hold(frame);
      elements.showTrack(width, height);
    },
    freeze: () => held && showImage(held, held.displayWidth, held.displayHeight),
    remove() {
      hold();
      elements.remove();
    },
  };
}

function currentFrame(video: HTMLVideoElement): VideoFrame | undefined {
  try {
    const frame = new VideoFrame(video, { timestamp: 0 });
    if (frame.displayWidth > BLANK_WIDTH) return frame;
    frame.close();
  } catch {
    // The element has no frame, or the browser no WebCodecs.
  }
  return undefined;
}

function styled<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, css: string): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.style.cssText = css;
  return element;
}

function silent(video: HTMLVideoElement): HTMLVideoElement {
  return Object.assign(video, {
    muted: true,
    autoplay: true,
    playsInline: true,
    disablePictureInPicture: true,
  });
}

function draw(canvas: HTMLCanvasElement, image: CanvasImageSource, width: number, height: number): void {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
  canvas.getContext("2d", { alpha: false })?.drawImage(image, 0, 0);
}

function containerScreen(container: HTMLElement): Elements {
  const box = styled(
    "div",
    "--shape:1.7778;container-type:size;display:grid;place-items:center;width:100%;height:100%;aspect-ratio:var(--shape)",
  );
  const frame = styled(
    "div",
    "position:relative;overflow:hidden;aspect-ratio:var(--shape);width:min(100cqw,100cqh * var(--shape))",
  );
  const fill = "position:absolute;top:0;left:0;width:100%;height:100%;max-height:none;object-fit:fill";
  const video = silent(styled("video", fill));
  const canvas = styled("canvas", fill);
  box.append(frame);
  container.append(box);
  const shape = (width: number, height: number): void =>
    box.style.setProperty("--shape", (width / height).toFixed(4));
  return {
    box,
    player: new Value(video),
    showTrack(width, height) {
      shape(width, height);
      if (!video.parentNode) frame.prepend(video);
      canvas.remove();
    },
    showImage(image, width, height) {
      shape(width, height);
      draw(canvas, image, width, height);
      if (!canvas.parentNode) frame.append(canvas);
    },
    remove: () => box.remove(),
  };
}

function videoScreen(video: HTMLVideoElement): Elements {
  const canvas = document.createElement("canvas");
  const spare = silent(document.createElement("video"));
  const player = new Value(silent(video));
  return {
    box: video,
    player,
    showTrack: () => player.set(video),
    showImage(image, width, height) {
      if (player.get() === video) video.srcObject = canvas.captureStream();
      player.set(spare);
      draw(canvas, image, width, height);
    },
    remove: () => (video.srcObject = null),
  };
}
