/** Draws the 3D view. WebGL can block its thread for a second, and the page's thread sends the drive commands. */
import type { Vector3Tuple } from "three";
import type { Joints, Marker, Voxels } from "../../../sdk/index.ts";
import type { Contents } from "./contents.ts";
import type { Surface } from "./meshes.ts";
import { Model } from "./model.ts";
import { VoxelScene } from "./scene.ts";

export type SceneReport =
  | { kind: "drawn"; res: number }
  | { kind: "needsJoints"; needed: boolean }
  | { kind: "aimed"; position: Vector3Tuple }
  /** One for each `showModel`, in order. */
  | { kind: "model"; problem?: string }
  | { kind: "noWebGl" }
  | { kind: "error"; message: string };

const report = (message: SceneReport): void => postMessage(message);
const onError = (error: unknown): void => report({ kind: "error", message: (error as Error).message });

let scene: VoxelScene | undefined;
const change = (action: (contents: Contents) => void): void => scene?.change(action);

const ORDERS = {
  start(canvas: OffscreenCanvas): void {
    try {
      scene = new VoxelScene(canvas, {
        onDrawn: (res) => report({ kind: "drawn", res }),
        onNeedsJoints: (needed) => report({ kind: "needsJoints", needed }),
        onAimed: (position) => report({ kind: "aimed", position }),
        onError,
      });
    } catch {
      report({ kind: "noWebGl" });
    }
  },
  resize: (width: number, height: number, pixelRatio: number) => scene?.resize(width, height, pixelRatio),
  moveCamera: (position: Vector3Tuple, target: Vector3Tuple) => scene?.moveCamera(position, target),
  stopAiming: () => scene?.stopAiming(),
  fit: () => scene?.fit(),
  follow: () => scene?.follow(),
  showCloud: (cloud: Voxels | undefined) => scene?.showCloud(cloud),
  show: (parts: Parameters<Contents["show"]>[0]) => change((contents) => contents.show(parts)),
  setStanding: (standing: boolean) => change((contents) => Object.assign(contents, { standing })),
  showJoints: (joints: Joints) => change((contents) => contents.showJoints(joints)),
  showMarkers: (channel: string, markers: Marker[] | undefined) =>
    change((contents) => contents.showMarkers(channel, markers)),
  addMesh: (address: string, surfaces: Surface[]) =>
    change((contents) => contents.addMesh(address, surfaces)),
  removeModel: () => change((contents) => contents.showModel(undefined)),
  showModel(urdf: string): void {
    try {
      change((contents) => contents.showModel(new Model(urdf)));
      report({ kind: "model" });
    } catch (error) {
      report({ kind: "model", problem: (error as Error).message });
    }
  },
};

export type SceneOrders = typeof ORDERS;

self.onmessage = ({ data: { name, args } }: MessageEvent<{ name: keyof SceneOrders; args: unknown[] }>) => {
  try {
    Reflect.apply(ORDERS[name], undefined, args);
  } catch (error) {
    onError(error);
  }
};
