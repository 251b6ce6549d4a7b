import { Box3, Points, Scene, Vector3, type Vector3Tuple, WebGLRenderer } from "three";
import type { Voxels } from "../../../sdk/index.ts";
import { createCamera } from "./camera.ts";
import { Contents } from "./contents.ts";
import { Detail } from "./detail.ts";
import { voxelMaterial } from "./material.ts";
import { layerOf } from "./mesh-detail.ts";
import { geometryOf } from "./objects.ts";

/** From the target to the camera, at first. */
const BEARING = new Vector3(-0.45, -0.6, 0.66).normalize();
const NEAR_ROBOT_M = 7;
const MIN_DISTANCE_M = 1.5;
/** After a frame that took longer, the view rests, so that a weak machine has time for commands and the picture. */
const SLOW_FRAME_MS = 50;
const MAX_REST_MS = 1000;

export interface SceneEvents {
  /** Told the side of the voxels on the screen. */
  onDrawn(res: number): void;
  onNeedsJoints(needed: boolean): void;
  /** The scene has put the camera at this position, facing the anchor. */
  onAimed(position: Vector3Tuple): void;
  /** Told of a value that cannot be drawn. */
  onError(error: unknown): void;
}

/** The 3D view: a voxel map and the other contents, with the camera. It draws only on a change. Throws where there is no WebGL. */
export class VoxelScene {
  readonly #renderer: WebGLRenderer;
  readonly #camera = createCamera();
  readonly #voxels = voxelMaterial();
  readonly #cloud = new Points(geometryOf([]), this.#voxels.material);
  readonly #contents = new Contents();
  readonly #scene = new Scene().add(this.#cloud, this.#contents.object);
  readonly #bounds = new Box3();
  readonly #detail = new Detail();
  readonly #events: SceneEvents;
  /** The camera's position and target are relative to this, so it follows the robot with no word from the page. */
  readonly #anchor = new Vector3();
  readonly #position = new Vector3();
  readonly #target = new Vector3();
  #neededJoints = false;
  #drawn: Voxels | undefined;
  #changed = false;
  #view: "unset" | "following" | "free" = "unset";
  /** The user has not yet moved the camera. */
  #automatic = true;
  /** What the camera was last aimed at by itself. */
  #subject = "";
  #restUntilMs = 0;
  #frame: number | undefined;

  constructor(canvas: OffscreenCanvas, events: SceneEvents) {
    this.#events = events;
    this.#renderer = new WebGLRenderer({ canvas, alpha: true });
    // Either would have three walk every new cloud for its bounding sphere.
    this.#cloud.frustumCulled = false;
    this.#renderer.sortObjects = false;
    canvas.addEventListener("webglcontextrestored", () => this.#redraw());
  }

  resize(width: number, height: number, pixelRatio: number): void {
    this.#renderer.setDrawingBufferSize(width, height, pixelRatio);
    this.#camera.aspect = width / height;
    this.#camera.updateProjectionMatrix();
    this.#redraw();
  }

  /** Both are relative to the anchor. */
  moveCamera(position: Vector3Tuple, target: Vector3Tuple): void {
    this.#position.fromArray(position);
    this.#target.fromArray(target);
    this.#redraw();
  }

  /** The user has taken hold of the camera. */
  stopAiming(): void {
    this.#automatic = false;
  }

  showCloud(cloud: Voxels | undefined): void {
    this.#cloud.visible = cloud !== undefined;
    this.#bounds.makeEmpty();
    if (cloud) {
      this.#detail.cloud = cloud;
      const { min, max } = this.#bounds.setFromArray(cloud.centres);
      this.#voxels.uniforms.heights.value.set(min.z, Math.max(max.z - min.z, cloud.res));
    }
    this.#redraw();
  }

  change(change: (contents: Contents) => void): void {
    change(this.#contents);
    this.#redraw();
  }

  fit(): void {
    const bounds = this.#contents.bounds().union(this.#bounds);
    if (bounds.isEmpty()) return;
    this.#view = "free";
    this.#look(bounds.getCenter(new Vector3()), Math.max(2, bounds.getSize(new Vector3()).length()));
  }

  follow(): void {
    const { robotAt, robotSizeM, standing } = this.#contents;
    if (!robotAt) return;
    this.#view = "following";
    // A robot that drives is shown with room around it.
    const sizes = standing ? 2 : 5;
    this.#look(robotAt, robotSizeM ? Math.max(MIN_DISTANCE_M, sizes * robotSizeM) : NEAR_ROBOT_M);
  }

  #look(target: Vector3, distance: number): void {
    this.#automatic = false;
    this.#anchor.copy(target);
    const position = BEARING.clone().multiplyScalar(distance).toArray();
    this.moveCamera(position, [0, 0, 0]);
    this.#events.onAimed(position);
  }

  /** Until the user takes the camera, it follows a robot that has a model, and otherwise shows the first data whole. */
  #aim(): void {
    const { robotAt, robotSizeM } = this.#contents;
    const subject = robotSizeM ? `model ${robotSizeM}` : `${this.#bounds.isEmpty()} ${Boolean(robotAt)}`;
    if (this.#automatic && (subject !== this.#subject || this.#view === "unset")) {
      this.#subject = subject;
      if (robotAt && (robotSizeM || this.#bounds.isEmpty())) this.follow();
      else this.fit();
      this.#automatic = true;
    }
    if (this.#view === "following" && robotAt) this.#anchor.copy(robotAt);
    this.#camera.position.addVectors(this.#anchor, this.#position);
    this.#camera.lookAt(this.#anchor.clone().add(this.#target));
  }

  #redraw(): void {
    this.#changed = true;
    this.#drawSoon();
  }

  #drawSoon(): void {
    this.#frame ??= requestAnimationFrame(() => {
      try {
        this.#draw();
      } catch (error) {
        this.#events.onError(error);
      }
    });
  }

  #draw(): void {
    const startMs = performance.now();
    const { drawn } = this.#detail;
    this.#frame = undefined;
    if (!this.#changed && drawn === this.#drawn) return;
    if (startMs < this.#restUntilMs) return this.#drawSoon();
    if (drawn && drawn !== this.#drawn) {
      this.#cloud.geometry.dispose();
      this.#cloud.geometry = geometryOf(drawn.centres);
      this.#events.onDrawn(drawn.res);
    }
    this.#drawn = drawn;
    const unfinished = this.#contents.update();
    if (this.#neededJoints !== this.#contents.needsJoints) {
      this.#neededJoints = !this.#neededJoints;
      this.#events.onNeedsJoints(this.#neededJoints);
    }
    this.#aim();
    this.#changed = unfinished;
    const pixelsAtOneMetre =
      (this.#renderer.domElement.height / 2) * this.#camera.projectionMatrix.elements[5];
    this.#voxels.uniforms.side.value = (drawn?.res ?? 0) * pixelsAtOneMetre;
    const { meshDetail } = this.#contents;
    this.#camera.layers.set(layerOf(meshDetail.level));
    this.#camera.layers.enable(0);
    this.#renderer.render(this.#scene, this.#camera);
    // The browser pays for a frame after this call, so its cost shows in when the next one comes.
    cancelAnimationFrame(this.#frame ?? 0);
    this.#frame = requestAnimationFrame(() => {
      const nowMs = performance.now();
      const costMs = nowMs - startMs;
      this.#detail.noteFrame(costMs, nowMs);
      if (meshDetail.noteFrame(costMs, nowMs)) this.#changed = true;
      this.#restUntilMs = costMs > SLOW_FRAME_MS ? nowMs + Math.min(MAX_REST_MS, 2 * costMs) : 0;
      this.#frame = undefined;
      this.#drawSoon();
    });
  }
}
