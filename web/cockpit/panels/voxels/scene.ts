import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  ConeGeometry,
  Mesh,
  MeshBasicMaterial,
  PerspectiveCamera,
  Points,
  Scene,
  Vector3,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Pose, Voxels } from "../../../sdk/index.ts";
import { Detail } from "./detail.ts";
import { voxelMaterial } from "./material.ts";

const FIELD_OF_VIEW = 50;
/** From the target to the camera, at first. */
const BEARING = new Vector3(-0.45, -0.6, 0.66).normalize();
const NEAR_ROBOT_M = 7;

/** A voxel map and the robot in it. It draws only on a change. Throws where there is no WebGL. */
export class VoxelScene {
  readonly #renderer = new WebGLRenderer({ alpha: true });
  readonly #camera = new PerspectiveCamera(FIELD_OF_VIEW, 1, 0.1, 5000);
  readonly #voxels = voxelMaterial();
  readonly #cloud = new Points(new BufferGeometry(), this.#voxels.material);
  readonly #robot = new Mesh(
    new ConeGeometry(0.2, 0.55, 12).rotateZ(-Math.PI / 2).translate(0, 0, 0.2),
    new MeshBasicMaterial({ color: "#ff9d5c", depthTest: false }),
  );
  readonly #scene = new Scene().add(this.#cloud, this.#robot);
  readonly #bounds = new Box3();
  readonly #controls: OrbitControls;
  readonly #observer: ResizeObserver;
  readonly #detail = new Detail();
  readonly #onDrawn: (res: number) => void;
  #drawn: Voxels | undefined;
  #changed = false;
  #following = false;
  #frame: number | undefined;

  /** `onDrawn` is told the side of the voxels on the screen. */
  constructor(container: HTMLElement, onDrawn: (res: number) => void) {
    this.#onDrawn = onDrawn;
    const canvas = Object.assign(this.#renderer.domElement, { tabIndex: 0, ariaLabel: "3D view" });
    container.prepend(canvas);
    this.#camera.up.set(0, 0, 1);
    // Either would have three walk every new cloud for its bounding sphere.
    this.#cloud.frustumCulled = false;
    this.#renderer.sortObjects = false;
    this.#robot.visible = false;
    this.#controls = new OrbitControls(this.#camera, canvas);
    this.#controls.listenToKeyEvents(canvas);
    this.#controls.addEventListener("change", () => this.#redraw());
    canvas.addEventListener("webglcontextrestored", () => this.#redraw());
    this.#observer = new ResizeObserver(() => {
      const { clientWidth, clientHeight } = container;
      this.#renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(2, devicePixelRatio));
      this.#camera.aspect = clientWidth / clientHeight;
      this.#camera.updateProjectionMatrix();
      this.#redraw();
    });
    this.#observer.observe(container);
  }

  showCloud(cloud: Voxels): void {
    const { centres, res } = cloud;
    const first = this.#bounds.isEmpty();
    this.#detail.cloud = cloud;
    const { min, max } = this.#bounds.setFromArray(centres);
    this.#voxels.uniforms.heights.value.set(min.z, Math.max(max.z - min.z, res));
    if (first && !this.#following) this.fit();
    this.#redraw();
  }

  showPose({ x, y, z, yaw }: Pose): void {
    const robot = this.#robot;
    const moved = new Vector3(x, y, z).sub(robot.position);
    if (!Number.isFinite(moved.length() + yaw)) return;
    if (robot.visible && moved.length() < 0.001 && Math.abs(yaw - robot.rotation.z) < 0.001) return;
    robot.visible = true;
    robot.position.add(moved);
    robot.rotation.z = yaw;
    if (this.#following) {
      this.#camera.position.add(moved);
      this.#controls.target.add(moved);
    }
    this.#redraw();
  }

  fit(): void {
    if (this.#bounds.isEmpty()) return;
    this.#following = false;
    this.#look(
      this.#bounds.getCenter(new Vector3()),
      Math.max(2, this.#bounds.getSize(new Vector3()).length()),
    );
  }

  follow(): void {
    this.#following = true;
    this.#look(this.#robot.position, NEAR_ROBOT_M);
  }

  close(): void {
    cancelAnimationFrame(this.#frame ?? 0);
    this.#observer.disconnect();
    this.#controls.dispose();
    this.#renderer.dispose();
    // A page may hold only a few contexts, and would otherwise keep this one until it is collected.
    this.#renderer.forceContextLoss();
    this.#renderer.domElement.remove();
  }

  #look(target: Vector3, distance: number): void {
    this.#controls.target.copy(target);
    this.#camera.position.copy(target).addScaledVector(BEARING, distance);
    this.#controls.update();
  }

  #redraw(): void {
    this.#changed = true;
    this.#frame ??= requestAnimationFrame(() => this.#draw());
  }

  #draw(): void {
    const startMs = performance.now();
    const { drawn } = this.#detail;
    this.#frame = undefined;
    if (!this.#changed && drawn === this.#drawn) return;
    if (drawn && drawn !== this.#drawn) {
      this.#cloud.geometry.dispose();
      this.#cloud.geometry = new BufferGeometry().setAttribute(
        "position",
        new BufferAttribute(drawn.centres, 3),
      );
      this.#onDrawn(drawn.res);
    }
    this.#drawn = drawn;
    this.#changed = false;
    const pixelsAtOneMetre =
      (this.#renderer.domElement.height / 2) * this.#camera.projectionMatrix.elements[5];
    this.#voxels.uniforms.side.value = (drawn?.res ?? 0) * pixelsAtOneMetre;
    this.#renderer.render(this.#scene, this.#camera);
    // The browser pays for a frame after this call, so its cost shows in when the next one comes.
    this.#frame = requestAnimationFrame(() => {
      this.#detail.noteFrame(performance.now() - startMs, performance.now());
      this.#draw();
    });
  }
}
