export type { Audio, AudioState } from "./types.ts";
