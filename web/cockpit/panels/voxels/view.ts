import type { Vector3Tuple } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { paced } from "../../common/paced.ts";
import { createCamera } from "./camera.ts";
import type { Contents } from "./contents.ts";
import type { SceneOrders, SceneReport } from "./scene-worker.ts";

type Parts = Parameters<Contents["show"]>[0];

export interface ViewEvents {
  /** Told the side of the voxels on the screen. */
  onDrawn(res: number): void;
  onNeedsJoints(needed: boolean): void;
  onError(error: Error): void;
}

/** The page's half of the 3D view: the canvas and the user's hold on the camera. A worker draws. */
export class SceneView {
  readonly #worker = new Worker(new URL("./scene-worker.ts", import.meta.url), { type: "module" });
  readonly #canvas = Object.assign(document.createElement("canvas"), { tabIndex: 0, ariaLabel: "3D view" });
  readonly #camera = createCamera();
  readonly #controls: OrbitControls;
  readonly #observer: ResizeObserver;
  readonly #events: ViewEvents;
  readonly #models: PromiseWithResolvers<void>[] = [];
  #unsent: Parts = {};
  readonly #sendParts = paced(() => {
    this.send("show", this.#unsent);
    this.#unsent = {};
  });
  /** The worker has moved the camera, and need not be told. */
  #aiming = false;

  constructor(container: HTMLElement, events: ViewEvents) {
    this.#events = events;
    const offscreen = this.#canvas.transferControlToOffscreen();
    this.#worker.postMessage({ name: "start", args: [offscreen] }, [offscreen]);
    this.#worker.onmessage = ({ data }: MessageEvent<SceneReport>) => this.#receive(data);
    this.#worker.onerror = () => events.onError(new Error("The page could not load the 3D view."));
    container.prepend(this.#canvas);

    this.#controls = new OrbitControls(this.#camera, this.#canvas);
    this.#controls.listenToKeyEvents(this.#canvas);
    this.#controls.addEventListener("start", () => this.send("stopAiming"));
    this.#controls.addEventListener("change", () => {
      // Panning reads the matrix, which nothing here draws with.
      this.#camera.updateMatrix();
      if (this.#aiming) return;
      this.send("moveCamera", this.#camera.position.toArray(), this.#controls.target.toArray());
    });
    this.#observer = new ResizeObserver(() =>
      this.send("resize", container.clientWidth, container.clientHeight, Math.min(2, devicePixelRatio)),
    );
    this.#observer.observe(container);
  }

  send<Name extends keyof SceneOrders>(name: Name, ...args: Parameters<SceneOrders[Name]>): void {
    this.#worker.postMessage({ name, args });
  }

  /** For the parts that change many times a second. A slow page sends only the newest of each. */
  show(parts: Parts): void {
    Object.assign(this.#unsent, parts);
    this.#sendParts();
  }

  /** Rejects if the text is no URDF. It never settles once the view has closed. */
  showModel(urdf: string): Promise<void> {
    const shown = Promise.withResolvers<void>();
    this.#models.push(shown);
    this.send("showModel", urdf);
    return shown.promise;
  }

  close(): void {
    this.#observer.disconnect();
    this.#controls.dispose();
    this.#worker.terminate();
    this.#canvas.remove();
  }

  #receive(report: SceneReport): void {
    switch (report.kind) {
      case "drawn":
        return this.#events.onDrawn(report.res);
      case "needsJoints":
        return this.#events.onNeedsJoints(report.needed);
      case "aimed":
        return this.#aim(report.position);
      case "model":
        if (report.problem === undefined) return this.#models.shift()?.resolve();
        return this.#models.shift()?.reject(new Error(report.problem));
      case "noWebGl":
        return this.#events.onError(
          new Error("The 3D map needs WebGL 2. Turn on this browser's graphics acceleration."),
        );
      case "error":
        return this.#events.onError(new Error(report.message));
    }
  }

  #aim(position: Vector3Tuple): void {
    this.#aiming = true;
    this.#camera.position.fromArray(position);
    this.#controls.target.set(0, 0, 0);
    this.#controls.update();
    this.#aiming = false;
  }
}
