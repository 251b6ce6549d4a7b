import { FIX_LIFETIME_MS, type GpsFix, type Robot } from "../../sdk/index.ts";
import { perRobot } from "../common/store.ts";
import { Trail } from "./trail.ts";

interface Track {
  trail: Trail;
  /** The last fix, and when it was taken on this page's clock. */
  last?: { fix: GpsFix; atMs: number };
  /** The robot has said since then that it has none. */
  lost: boolean;
}

const tracksOf = perRobot(() => new Map<string, Track>());

export function trackOf(robot: Robot, channel: string): Track {
  const tracks = tracksOf(robot);
  if (!tracks.has(channel)) tracks.set(channel, { trail: new Trail(), lost: false });
  return tracks.get(channel) as Track;
}

/** Keeps the track current, also while the panel is out of sight, until the returned function is called. */
export function recordTrack(robot: Robot, channel: string): () => void {
  const track = trackOf(robot, channel);
  return robot.channels.subscribe<GpsFix | null>(channel, ({ value: fix, ageMs }) => {
    const atMs = performance.now() - ageMs;
    if (!fix || atMs - (track.last?.atMs ?? atMs) > FIX_LIFETIME_MS) track.trail.interrupt();
    track.lost = !fix;
    if (!fix) return;
    track.last = { fix, atMs };
    track.trail.add(fix);
  });
}
