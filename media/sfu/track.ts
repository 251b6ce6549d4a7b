import { aborted } from "../../util/async/lifetime.ts";
import { SerialQueue } from "../../util/async/serial-queue.ts";
import type { ReadonlyValue } from "../../util/async/value.ts";
import { whileTrue } from "../../util/async/while.ts";
import { monotonicMs } from "../../util/clock.ts";
import { RateControl } from "../rate/rate-control.ts";
import type { Carrier, EncodedFrame } from "../video/rendition.ts";
import type { Renditions } from "../video/renditions.ts";
import { type FrameCipher, frameCipher } from "./frame-cipher.ts";
import { keepTrying, LINGER_MS, type RoomEntry } from "./room.ts";
import { openWhip, type WhipSender } from "./whip-sender.ts";

export interface TrackOptions {
  camera: string;
  small: boolean;
  watched: ReadonlyValue<boolean>;
  renditions: Renditions;
  entry: RoomEntry;
}

/**
 * Publishes a rendition while it is watched, and resolves once the signal has aborted and it has left the room. The
 * track stays for a while with no frames, so that a viewer who looks away and back waits for no join.
 */
export async function keepTrack(
  { camera, small, watched, renditions, entry }: TrackOptions,
  signal: AbortSignal,
): Promise<void> {
  const stays = new SerialQueue();
  const start = (stay: AbortSignal): void => {
    const track = new Track();
    stays.take(stay, () => track.publish(camera, entry, stay));
    whileTrue(watched, stay, (watching) => renditions.carry({ small, jpeg: false }, track, watching));
  };
  whileTrue(watched, signal, start, LINGER_MS);
  await aborted(signal);
  await stays.over;
}

class Track implements Carrier {
  wantsKey: Carrier["wantsKey"];
  uplink = new RateControl();
  #sender: WhipSender | undefined;
  #encrypt: FrameCipher | undefined;

  get ready(): boolean {
    return this.#sender !== undefined;
  }

  get silent(): boolean {
    return this.#sender?.isSilent() ?? true;
  }

  get copies(): number {
    return this.#sender?.uplink.copies ?? 1;
  }

  send({ data, key, timestamp }: EncodedFrame): void {
    const unit = Buffer.from(data.buffer, data.byteOffset, data.length);
    this.#sender?.send(this.#encrypt?.(unit, key) ?? unit, timestamp);
  }

  /** Keeps it published until the signal aborts, and resolves once it has left the room. */
  async publish(camera: string, entry: RoomEntry, signal: AbortSignal): Promise<void> {
    this.#encrypt = entry.key ? await frameCipher(entry.key) : undefined;
    await keepTrying(`camera "${camera}"`, entry, signal, async (connection, onLost) => {
      const uplink = new RateControl();
      await using sender = await openWhip(
        entry,
        {
          onLost() {
            // Sending from an address that has gone fails at once, before any silence.
            entry.onSilence?.();
            onLost();
          },
          onKeyframeRequest: () => (this.wantsKey ??= "viewer"),
          onArrivals: (arrivals) => uplink.hear(arrivals, monotonicMs()),
        },
        connection,
      );
      [this.#sender, this.uplink, this.wantsKey] = [sender, uplink, "start"];
      await aborted(connection);
      this.#sender = undefined;
    });
  }
}
