import { join } from "node:path";
import { startProcess } from "../support/process.ts";

export const PICTURE = { format: "rgb8", width: 1280, height: 720 };

/** camera.py, which publishes on /image. */
export const startCamera = (hz, ...flags) =>
  startProcess(["python3", "-B", join(import.meta.dirname, "camera.py"), String(hz), ...flags]);

/** What camera.py has written into a picture's pixels. */
export function readMarks(pixels) {
  const view = new DataView(pixels.buffer, pixels.byteOffset);
  return { sentMs: view.getFloat64(0, true), number: view.getFloat64(8, true), lastByte: pixels.at(-1) };
}
