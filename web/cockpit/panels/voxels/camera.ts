import { PerspectiveCamera } from "three";

/** The page and the worker each have one. Both stand relative to a place that only the worker knows. */
export function createCamera(): PerspectiveCamera {
  const camera = new PerspectiveCamera(50, 1, 0.05, 2000);
  camera.up.set(0, 0, 1);
  return camera;
}
