export type { Channels } from "./channels.ts";
