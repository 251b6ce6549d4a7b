import type { Pose } from "../../../sdk/index.ts";
import { paced } from "../../common/paced.ts";
import { drawMap, type Layers } from "./draw.ts";
import { fitted, type Offset, panned, type View, zoomed } from "./view.ts";

/** While following, the canvas's shorter side starts at this many metres. */
const FOLLOW_SPAN_M = 12;

/** What the map shows and from where. It draws outside React, at most once a frame, and only on a change. */
export class MapScene {
  readonly #layers: Layers = {};
  readonly #onError: (error: unknown) => void;
  readonly #redrawForData = paced(() => this.#redraw());
  #canvas: HTMLCanvasElement | undefined;
  #mode: "follow" | "fit" | "free" = "follow";
  #view: View | undefined;
  #held: View | undefined;
  #zoom = 1;
  #frame: number | undefined;

  /** Drawing happens outside React, so a value that cannot be drawn is reported here. */
  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  get pose(): Pose | undefined {
    return this.#layers.pose;
  }

  get view(): View {
    if (this.#held) return this.#held;
    const { pose, grid } = this.#layers;
    const { clientWidth = 1, clientHeight = 1 } = this.#canvas ?? {};
    if (this.#mode === "free" && this.#view) return this.#view;
    if (grid?.costmap.cells.length && (this.#mode === "fit" || !pose)) {
      return fitted(grid.costmap, clientWidth, clientHeight);
    }
    const scale = (this.#zoom * Math.min(clientWidth, clientHeight)) / FOLLOW_SPAN_M;
    return { x: pose?.x ?? 0, y: pose?.y ?? 0, scale };
  }

  /** The returned function detaches it. */
  attach(canvas: HTMLCanvasElement): () => void {
    this.#canvas = canvas;
    const observer = new ResizeObserver(() => this.#draw());
    observer.observe(canvas);
    return () => {
      observer.disconnect();
      this.#canvas = undefined;
    };
  }

  show(layers: Layers): void {
    Object.assign(this.#layers, layers);
    this.#redrawForData();
  }

  /** Keeps the map still under a pointer, also while the view follows a robot that moves. */
  hold(held: boolean): void {
    this.#held = held ? this.view : undefined;
    this.#redraw();
  }

  look(mode: "follow" | "fit"): void {
    this.#mode = mode;
    this.#redraw();
  }

  pan(offset: Offset): void {
    this.#free(panned(this.view, offset));
  }

  /** While the view follows the robot, it zooms about the robot. */
  zoom(factor: number, about: Offset = [0, 0]): void {
    const { view } = this;
    const next = zoomed(view, factor, about);
    if (this.#mode !== "follow" || !this.#layers.pose) return this.#free(next);
    this.#zoom *= next.scale / view.scale;
    this.#redraw();
  }

  #free(view: View): void {
    this.#mode = "free";
    this.#view = view;
    this.#redraw();
  }

  #redraw(): void {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = undefined;
      this.#draw();
    });
  }

  #draw(): void {
    const canvas = this.#canvas;
    const pen = canvas?.getContext("2d");
    if (!canvas?.clientWidth || !canvas.clientHeight || !pen) return;
    const { clientWidth, clientHeight } = canvas;
    const [width, height] = [
      Math.round(clientWidth * devicePixelRatio),
      Math.round(clientHeight * devicePixelRatio),
    ];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, width / 2, height / 2);
    pen.clearRect(-width, -height, 2 * width, 2 * height);
    try {
      drawMap(pen, this.view, this.#layers, clientWidth, clientHeight);
    } catch (error) {
      this.#onError(error);
    }
  }
}
