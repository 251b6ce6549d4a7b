import { isDeepStrictEqual } from "node:util";
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { SignallingServiceLinkRequest_HeartbeatSchema } from "../../../protocol/gen/reins/v1/signalling_pb.ts";
import { type RobotStatus, ThumbnailAccess } from "../../../protocol/gen/reins/v1/status_pb.ts";
import { every } from "../../../util/async/lifetime.ts";
import type { ReadonlyValue } from "../../../util/async/value.ts";
import type { Clock } from "../../../util/clock.ts";
import type { BridgeContext } from "../context.ts";
import type { Teleop } from "../drive/teleop.ts";

/** How soon a change, such as starting to move, is sent. */
const CHECK_MS = 500;
/** Two seconds. A new position waits for this. */
const CHECKS_PER_HEARTBEAT = 4;
/** An echo is one more message for the hub, so not every heartbeat asks for one. */
const ECHO_INTERVAL_MS = 5000;
/** A round trip that has changed by less is reported as before, or every robot would change at every echo. */
const NOTABLE_FACTOR = 1.5;
const NOTABLE_MS = 10;

/** The part of the status that is the same for every hub. */
export type OwnStatus = Pick<RobotStatus, "motion" | "fix" | "thumbnail" | "thumbnailCamera">;

export function statusReader(
  { fix, manifest, mediaKey }: BridgeContext,
  { motionReport }: Teleop,
  asksConsent: boolean,
): () => OwnStatus {
  const thumbnail = (): Pick<OwnStatus, "thumbnail" | "thumbnailCamera"> => {
    const camera = manifest.get().media?.cameras[0]?.name;
    if (camera === undefined) return { thumbnail: ThumbnailAccess.NO_CAMERA, thumbnailCamera: "" };
    if (mediaKey !== undefined) return { thumbnail: ThumbnailAccess.ENCRYPTED, thumbnailCamera: "" };
    return {
      thumbnail: asksConsent ? ThumbnailAccess.CONSENT : ThumbnailAccess.OPEN,
      thumbnailCamera: camera,
    };
  };
  return () => ({ motion: motionReport.motion, fix: fix.get(), ...thumbnail() });
}

interface HeartbeatOptions {
  readStatus(): OwnStatus;
  /** Whether each of the other links to this hub is up. */
  links: ReadonlyValue<Record<string, boolean>>;
  now: Clock;
  send(heartbeat: MessageInitShape<typeof SignallingServiceLinkRequest_HeartbeatSchema>): void;
}

/** Sends one link's heartbeats with the robot's status, and measures the link's round trip. */
export class Heartbeats {
  readonly #options: HeartbeatOptions;
  #roundTripMs: number | undefined;
  #echoAskedMs = Number.NEGATIVE_INFINITY;
  #checks = 0;
  #sent: unknown;

  constructor(options: HeartbeatOptions) {
    this.#options = options;
  }

  start(signal: AbortSignal): void {
    this.send();
    every(CHECK_MS, signal, () => {
      const changed = !isDeepStrictEqual(withoutPosition(this.#status()), this.#sent);
      if (++this.#checks >= CHECKS_PER_HEARTBEAT || changed) this.send();
    });
  }

  send(): void {
    const status = this.#status();
    const nowMs = this.#options.now();
    const asksEcho = nowMs - this.#echoAskedMs >= ECHO_INTERVAL_MS;
    if (asksEcho) this.#echoAskedMs = nowMs;
    this.#checks = 0;
    this.#sent = withoutPosition(status);
    this.#options.send({ status, clockMs: asksEcho ? nowMs : undefined });
  }

  receiveEcho(clockMs: number): void {
    const measured = this.#options.now() - clockMs;
    if (!(measured >= 0 && clockMs >= 0)) return;
    const known = this.#roundTripMs;
    const [low, high] = [Math.min(measured, known ?? 0), Math.max(measured, known ?? 0)];
    if (known === undefined || (high - low > NOTABLE_MS && high > low * NOTABLE_FACTOR))
      this.#roundTripMs = Math.ceil(Number(measured.toPrecision(2)));
  }

  #status(): Omit<RobotStatus, "$typeName"> {
    const links = this.#options.links.get();
    const linksDown = Object.keys(links).filter((name) => !links[name]);
    return { ...this.#options.readStatus(), roundTripMs: this.#roundTripMs, linksDown };
  }
}

function withoutPosition(status: Omit<RobotStatus, "$typeName">): object {
  return { ...status, fix: status.fix !== undefined };
}
