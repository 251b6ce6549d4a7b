export type { Ports } from "./channels.ts";
