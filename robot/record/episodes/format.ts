/** The JSON messages of an episode's file, by their topic's name after "/reins/". */
import type { StreamSpec } from "../../../protocol/drive/streams.ts";
import type { Twist } from "../../../protocol/drive/twist.ts";

export interface EpisodeMessages {
  /** The file's first message. */
  episode: {
    version: 1;
    id: string;
    robot: string;
    task: string;
    by: string;
    /** The robot's monotonic clock at this message's log time. Every later log time runs with that clock. */
    clock_ms: number;
    cameras: string[];
    base: boolean;
    streams: StreamSpec[];
  };
  /** `started` comes once every camera has given a frame. */
  episode_event: { event: "started" | "ended" | "problem"; text?: string };
  action: {
    stream?: string;
    values: number[];
    cause: string;
    by?: string;
    person?: boolean;
    camera?: string;
    frame_capture_ms?: number;
    /** The output's last action before the file began. */
    earlier?: boolean;
  };
  /** Empty while nobody has control. */
  driver: { name?: string; person?: boolean };
  joints: Readonly<Record<string, number>>;
  odometry: Twist;
}
