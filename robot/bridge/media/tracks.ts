import type { ReadonlyValue } from "../../../lib/async/value.ts";
import { derived, whileTrue } from "../../../lib/async/while.ts";
import { publishPixels } from "../../../lib/livekit/camera-track.ts";
import { publishH264 } from "../../../lib/livekit/whip-track.ts";
import type { Feed } from "./feed.ts";
import { type HubRoom, LINGER_MS } from "./hub-room.ts";
import { Turns } from "./turns.ts";

/** Publishes a camera on one hub while it is watched there: encoded here, or passed through. */
export function keepTrack(
  feed: Feed,
  room: HubRoom,
  watched: ReadonlyValue<boolean>,
  signal: AbortSignal,
): Turns {
  const { name } = feed.camera;
  const turns = new Turns();
  const isKind = (kind: string, stay: AbortSignal) =>
    derived([feed.kind], stay, () => feed.kind.get() === kind);

  // The publisher lingers, with nothing to encode, so that a viewer who looks away and back waits for no join.
  const encode = (stay: AbortSignal): void => {
    const { pixels } = feed.pipeline;
    const pictures = derived([pixels, watched], stay, () => (watched.get() ? pixels.get() : undefined));
    turns.take(stay, () => publishPixels(name, room.entry(name), feed.settings, pictures, stay));
  };
  whileTrue(watched, signal, (stay) => whileTrue(isKind("pixels", stay), stay, encode), LINGER_MS);

  const pass = (stay: AbortSignal): void => {
    turns.take(stay, () => publishH264(name, room.entry(name), feed.h264, stay));
  };
  whileTrue(watched, signal, (stay) => whileTrue(isKind("h264", stay), stay, pass));
  return turns;
}
