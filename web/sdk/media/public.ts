export type { Media } from "./media.ts";
