export interface EpisodeOptions {
  /** By default `episodes` in the robot's own folder of the state folder. */
  folder?: string;
  /** By default every camera whose pictures pass through the robot. */
  cameras?: string[];
  /** Channels to keep beside those of joints and poses. */
  channels?: string[];
  /** The longest episode. */
  maxS?: number;
  /** For the whole folder, in millions of bytes. Nothing is deleted to make room. */
  maxMb?: number;
}

export const EPISODE_DEFAULTS = { maxS: 600, maxMb: 20_000 };
