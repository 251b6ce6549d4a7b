import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { createClient } from "@connectrpc/connect";
import { until, Value } from "../../../lib/async/value.ts";
import type { DriveState } from "../../../lib/gen/reins/v1/drive_pb.ts";
import { TeleopService } from "../../../lib/gen/reins/v1/teleop_pb.ts";
import { redial } from "../../../lib/rpc/redial.ts";
import { REDIAL_MS, type RobotContext } from "../context.ts";
import type { Media } from "../media/media.ts";
import { Intent } from "./intent.ts";
import { askForLease, type Lease } from "./lease.ts";
import { Stops } from "./stops.ts";
import type { Control, Drive, Feedback, StopReport, TakeOptions } from "./types.ts";

export type { Drive };

export function startDrive(context: RobotContext, media: Pick<Media, "shown">): Drive {
  const { signal, manifest } = context;
  const teleop = createClient(TeleopService, context.transport);
  const state = new Value<DriveState | undefined>(undefined);
  const control = new Value<Control>({ state: "none" });
  const feedback = new Value<Feedback | undefined>(undefined);
  const intent = new Intent();
  const own = intent.input();
  const stops = new Stops(context.packets, (emergency) =>
    emergency ? teleop.emergencyStop({}) : teleop.stop({}),
  );
  let lease: Lease | undefined;

  const forget = (): void => state.set(undefined);
  redial({ signal, delayMs: REDIAL_MS, onDrop: forget }, async () => {
    for await (const response of teleop.watchState({}, { signal })) state.set(response.state);
  }).then(forget, forget);

  // A page that is out of sight hears no key go up.
  globalThis.window?.addEventListener("blur", () => intent.interrupt(), { signal });
  globalThis.window?.addEventListener("pagehide", () => lease?.release(), { signal });
  globalThis.document?.addEventListener("visibilitychange", () => intent.interrupt(), { signal });

  const take = async (options: TakeOptions = {}): Promise<void> => {
    const offer = manifest.get().drive;
    if (!offer) throw new Error(`${context.id} cannot be driven`);
    if (control.get().state === "driving") return;
    lease?.release();
    lease = askForLease({ context, teleop, media, intent, control, feedback }, offer, options);
    const outcome = await until(control, ({ state }) => state !== "asking", signal);
    if (outcome.state === "none") throw new Error(outcome.cause?.message ?? "The request was withdrawn.");
  };
  const stop = (emergency: boolean): Promise<StopReport> => {
    const report = stops.send(emergency);
    intent.interrupt();
    return report;
  };

  return {
    state,
    control,
    feedback,
    commanded: intent.twist,
    lastStop: stops.last,
    take,
    release: () => lease?.release(),
    answer: (give) => lease?.answer(give),
    set: ({ vx = 0, vy = 0, wz = 0 }) => own.set({ vx, vy, wz }),
    input: (onInterrupt) => intent.input(onInterrupt),
    stream: (name, values) => {
      const streams = manifest.get().drive?.streams ?? [];
      if (streams.includes(name)) return intent.stream(name, values);
      throw new Error(
        `${context.id} has no command stream "${name}"; it has ${streams.join(", ") || "none"}`,
      );
    },
    move: async (twist, durationMs) =>
      (await teleop.move({ twist, duration: durationFromMs(durationMs) }, { signal })).cause,
    stop: () => stop(false),
    emergencyStop: () => stop(true),
    reset: async () => void (await teleop.resetEmergencyStop({}, { signal })),
  };
}
