export type { Camera, CameraOptions } from "./media.ts";
