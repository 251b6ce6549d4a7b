export type { Api, ApiMethod } from "./types.ts";
