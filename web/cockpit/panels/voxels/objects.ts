/** What the layers of the 3D view share. */
import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  CanvasTexture,
  DoubleSide,
  Group,
  InstancedMesh,
  type Material,
  Mesh,
  MeshLambertMaterial,
  type MeshLambertMaterialParameters,
  type Object3D,
  Sprite,
  SpriteMaterial,
  SRGBColorSpace,
  type Texture,
} from "three";
import type { Pose3d } from "../../../sdk/index.ts";
import { layerOf, TRIANGLES } from "./mesh-detail.ts";
import type { Surface } from "./meshes.ts";

const LABEL_PX = 48;
const MAX_LABEL_PX = 2048;

export function place(object: Object3D, [x, y, z, i, j, k, w]: Pose3d): void {
  object.position.set(x, y, z);
  object.quaternion.set(i, j, k, w);
}

export function geometryOf(positions: ArrayLike<number>): BufferGeometry {
  const array = positions instanceof Float32Array ? positions : Float32Array.from(positions);
  return new BufferGeometry().setAttribute("position", new BufferAttribute(array, 3));
}

/** Flat shading needs no normals, which many meshes lack or have wrong. */
export function triangles(positions: ArrayLike<number>, look: MeshLambertMaterialParameters): Mesh {
  const material = new MeshLambertMaterial({ ...look, flatShading: true, side: DoubleSide });
  // Culling would have three walk every vertex for a bounding sphere.
  return Object.assign(new Mesh(geometryOf(positions), material), { frustumCulled: false });
}

/** `look` is for the surfaces that have no colour of their own. */
export function meshOf(surfaces: Surface[], look: MeshLambertMaterialParameters): Group {
  const group = new Group();
  for (const { levels, color, bounds } of surfaces) {
    for (const [level, positions] of levels.entries()) {
      const mesh = triangles(positions, color === undefined ? look : { color });
      mesh.geometry.boundingBox = new Box3().setFromArray(bounds);
      mesh.layers.disableAll();
      const finest = level === levels.length - 1 ? TRIANGLES.length - 1 : level;
      for (let each = level; each <= finest; each++) mesh.layers.enable(layerOf(each));
      group.add(mesh);
    }
  }
  return group;
}

/** Text that faces the viewer. Each of its lines is `height` high. */
export function label(text: string, height: number): Sprite {
  const lines = text.split("\n").slice(0, MAX_LABEL_PX / LABEL_PX);
  const canvas = new OffscreenCanvas(1, 1);
  const pen = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  const font = `${0.8 * LABEL_PX}px system-ui, sans-serif`;
  pen.font = font;
  canvas.width = Math.min(MAX_LABEL_PX, Math.max(...lines.map((line) => pen.measureText(line).width)) + 2);
  canvas.height = lines.length * LABEL_PX;
  Object.assign(pen, { font, fillStyle: "white", textBaseline: "middle" });
  for (const [row, line] of lines.entries()) pen.fillText(line, 1, (row + 0.5) * LABEL_PX);
  const map = Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace });
  const sprite = new Sprite(new SpriteMaterial({ map, depthWrite: false }));
  sprite.scale.set((height * canvas.width) / LABEL_PX, height * lines.length, 1);
  return sprite;
}

/** Takes an object out of the scene, and frees what it holds on the graphics chip. */
export function discard(root: Object3D): void {
  root.removeFromParent();
  root.traverse((object) => {
    const { geometry, material } = object as Partial<Mesh<BufferGeometry, Material & { map?: Texture }>>;
    // All sprites share one geometry.
    if (!(object instanceof Sprite)) geometry?.dispose();
    if (object instanceof InstancedMesh) object.dispose();
    material?.map?.dispose();
    material?.dispose();
  });
}
