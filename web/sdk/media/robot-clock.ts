import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { onAbort, pause } from "../../../lib/async/lifetime.ts";
import { ClockPacketSchema } from "../../../lib/gen/reins/v1/camera_pb.ts";
import { CLOCK_TOPIC } from "../../../lib/sfu/clock.ts";
import { BRIDGE_IDENTITY } from "../../../lib/sfu/identity.ts";
import type { Packets } from "../../../lib/sfu/packets.ts";

const FIRST_ASK_MS = 50;
const ASK_MS = 1000;
const SAMPLES = 10;

/** The robot's clock as the page can tell it, to within half the best recent round trip. */
export class RobotClock {
  #samples: { offsetMs: number; errorMs: number }[] = [];

  /** What to add to the page's clock. Undefined until the robot has answered. */
  get offsetMs(): number | undefined {
    return this.#samples.toSorted((a, b) => a.errorMs - b.errorMs)[0]?.offsetMs;
  }

  /** An answer that the earlier ones cannot explain means that a clock has jumped, so they are forgotten. */
  hear(askedMs: number, robotMs: number, heardMs: number): void {
    const errorMs = (heardMs - askedMs) / 2;
    const offsetMs = robotMs - askedMs - errorMs;
    const agreeing = this.#samples.filter(
      (old) => Math.abs(old.offsetMs - offsetMs) <= old.errorMs + errorMs + 1,
    );
    this.#samples = [...agreeing, { offsetMs, errorMs }].slice(-SAMPLES);
  }

  /** Asks the bridge through the SFU until the signal aborts. */
  async follow(packets: Packets, signal: AbortSignal): Promise<void> {
    let answered = false;
    const listen = (data: Uint8Array, from: string): void => {
      if (from !== BRIDGE_IDENTITY) return;
      const { askedMs, robotMs } = fromBinary(ClockPacketSchema, data);
      this.hear(askedMs, robotMs, performance.now());
      answered = true;
    };
    onAbort(signal, packets.on(CLOCK_TOPIC, listen));
    while (!signal.aborted) {
      const packet = toBinary(ClockPacketSchema, create(ClockPacketSchema, { askedMs: performance.now() }));
      await packets.send(CLOCK_TOPIC, packet, { to: [BRIDGE_IDENTITY], reliable: false });
      await pause(answered ? ASK_MS : FIRST_ASK_MS, signal);
    }
  }
}
