import type { Log } from "../../util/log.ts";
import type { EpisodeOptions } from "../record/episodes/settings.ts";
import type { ApiOptions } from "./api/api.ts";
import type { AudioOptions } from "./audio/types.ts";
import type { ChannelDeclarations, ChannelOptions } from "./channels/channels.ts";
import type { TeleopOptions } from "./drive/teleop.ts";
import type { Consent } from "./link/guests.ts";
import type { HubTarget } from "./link/hub.ts";
import type { ServeOptions } from "./link/own-hub.ts";
import type { MediaOptions } from "./video/media.ts";

/** Where a bridge runs, as against what it offers. */
export interface Placement {
  /** The state folder. */
  state?: string;
  /** Hubs to dial. */
  hubs?: HubTarget[];
  /** Runs a hub of the robot's own. That is the default when there is no other. */
  serve?: ServeOptions;
  /** Keep trying a hub that has never answered. */
  wait?: boolean;
  log?: Log;
  /** Lets drivers record episodes, and says where. */
  episodes?: EpisodeOptions;
}

export interface BridgeOptions<
  C extends ChannelDeclarations = ChannelDeclarations,
  Camera extends string = string,
> extends Placement,
    TeleopOptions,
    ChannelOptions<C>,
    MediaOptions<Camera> {
  id: string;
  /** Where the PIN signs in: on the robot's own hub alone, which is the default, or on every hub. */
  pin?: "local" | "everywhere";
  /** Without it, every signed-in session is accepted. */
  consent?: Consent;
  /** Called at start and on every change: true while anyone can see, hear or drive the robot. */
  indicator?: (watched: boolean) => void;
  api?: ApiOptions;
  audio?: AudioOptions;
  /**
   * Encrypts pictures and sound end to end, and turns off every path that would show a hub a picture.
   * Left out, it is the variable REINS_MEDIA_PASSPHRASE, if that is set.
   */
  mediaPassphrase?: string;
}
