import { AccessToken } from "livekit-server-sdk";
import { Assembler } from "../../media/rtp/assembler.ts";
import { receiveTrack } from "../../media/sfu/receiver.ts";
import type { Pipeline } from "../../media/video/pipeline.ts";
import { LIVEKIT_KEY } from "../../protocol/access/secrets.ts";
import type { Stamp } from "../../protocol/gen/reins/v1/camera_pb.ts";
import { cameraIdentity } from "../../protocol/sfu/identity.ts";
import { CaptureTimes } from "../../protocol/video/capture-times.ts";
import { REPORTED_ARRIVALS } from "../../protocol/video/reports.ts";
import { captureMsOf, TICKS_PER_MS, unwrap } from "../../protocol/video/timestamp.ts";
import { every, within } from "../../util/async/lifetime.ts";
import { follow } from "../../util/async/value.ts";
import { monotonicMs } from "../../util/clock.ts";
import { keyAttributes } from "../shared/access/robot-tickets.ts";
import type { Caller } from "../shared/caller.ts";
import type { ServiceContext } from "../shared/service.ts";

/** With no frame of a known time for this long, the job fails and the robot makes the small rendition itself. */
const PATIENCE_MS = 5000;
const MAX_UNDATED_UNITS = 1200;

/** Feeds a pipeline from a camera's main track in the SFU, which costs the robot's uplink nothing more. */
export class MainTrack {
  /** The newest timestamps, for the robot to confirm. */
  received: number[] = [];
  /** Whether the pipeline has had a frame. */
  flows = false;
  readonly #pipeline: Pipeline;
  readonly #askRobot: () => void;
  readonly #times = new CaptureTimes();
  /** Later units depend on these, so they wait for their time and are not dropped. */
  readonly #undated: { data: Buffer; timestamp: number }[] = [];
  #datedMs = monotonicMs();
  #requestKeyframe = (): void => {};

  constructor(pipeline: Pipeline, askRobot: () => void) {
    this.#pipeline = pipeline;
    this.#askRobot = askRobot;
  }

  requestKeyframe(): void {
    this.#requestKeyframe();
  }

  confirm(stamp: Stamp): void {
    this.#times.confirm(stamp);
    this.#pushDated();
  }

  /** Rejects when the track ends or gives no frames. */
  async run(context: ServiceContext, caller: Caller, camera: string, signal: AbortSignal): Promise<void> {
    const [{ robot, session }, identity, url] = [caller, `farm:${camera}`, context.livekitUrl ?? ""];
    const attributes = keyAttributes(context, robot, identity, session);
    const token = new AccessToken(LIVEKIT_KEY, context.secrets.livekit, { identity, attributes });
    token.addGrant({ roomJoin: true, room: robot, hidden: true, canPublish: false, canPublishData: false });
    const life = within(signal);
    follow(this.#pipeline.noH264, life.signal, (why) => why && life.abort(new Error(why)));
    every(PATIENCE_MS / 5, life.signal, () => {
      if (monotonicMs() - this.#datedMs > PATIENCE_MS || this.#undated.length > MAX_UNDATED_UNITS)
        life.abort(new Error("no frame of the main track reaches the farm"));
    });
    const assembler = new Assembler({
      onUnit: (data, timestamp) => this.#receive(data, timestamp),
      onLoss: () => {
        this.#undated.length = 0;
        this.#pipeline.interrupt();
      },
    });
    const onPacket = (packet: Buffer, requestKeyframe: () => void): void => {
      this.#requestKeyframe = requestKeyframe;
      assembler.receive(packet, monotonicMs());
    };
    await receiveTrack(
      { url, token: await token.toJwt(), publisher: cameraIdentity(camera), onPacket },
      life.signal,
    );
    if (!signal.aborted) throw life.signal.reason;
  }

  #receive(data: Buffer, timestamp: number): void {
    this.received = [...this.received, timestamp].slice(-REPORTED_ARRIVALS);
    this.#undated.push({ data, timestamp });
    this.#times.receive(timestamp);
    if (this.#times.captureMs === undefined) this.#askRobot();
    else this.#pushDated();
  }

  #pushDated(): void {
    const newestMs = this.#times.captureMs;
    if (newestMs === undefined) return;
    for (const { data, timestamp } of this.#undated.splice(0)) {
      const captureMs = Math.min(captureMsOf(unwrap(timestamp, newestMs * TICKS_PER_MS)), newestMs);
      this.#pipeline.push({ format: "h264", data }, captureMs);
      [this.flows, this.#datedMs] = [true, monotonicMs()];
    }
  }
}
