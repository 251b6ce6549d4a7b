/** The library: `import { bridge } from "reins"`. */
export * from "./bridge/api/public.ts";
export * from "./bridge/audio/public.ts";
export { bridge, type Robot, startBridge } from "./bridge/bridge.ts";
export * from "./bridge/channels/public.ts";
export * from "./bridge/drive/public.ts";
export { type Help, type HelpAsk, type HelpStatus, TooManyHelpRequests } from "./bridge/help/help.ts";
export * from "./bridge/inspect/public.ts";
export type { Consent, Guest } from "./bridge/link/guests.ts";
export type { HubTarget } from "./bridge/link/hub.ts";
export type { ServeOptions } from "./bridge/link/own-hub.ts";
export type { BridgeOptions, Placement } from "./bridge/options.ts";
export * from "./bridge/video/public.ts";
