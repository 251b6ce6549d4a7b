import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { createClient } from "@connectrpc/connect";
import { cause } from "../../../protocol/drive/causes.ts";
import type { DriveState } from "../../../protocol/gen/reins/v1/drive_pb.ts";
import { TeleopService } from "../../../protocol/gen/reins/v1/teleop_pb.ts";
import { beyondSpeedLimit } from "../../../protocol/permit/gate.ts";
import { redial } from "../../../protocol/rpc/redial.ts";
import { pause, within } from "../../../util/async/lifetime.ts";
import { until, Value } from "../../../util/async/value.ts";
import { BROWSER_TOO_OLD, isBrowserSupported } from "../browsers.ts";
import { REDIAL_MS, type RobotContext } from "../context.ts";
import { describeError } from "../describe-error.ts";
import { isolate } from "../isolate.ts";
import type { Media } from "../video/media.ts";
import { Intent } from "./intent.ts";
import { Lease } from "./lease.ts";
import { STOP_CALL_TIMEOUT_MS, Stops } from "./stops.ts";
import type { Control, Drive, Feedback, StopReport, TakeOptions } from "./types.ts";

export type { Drive };

/** Passes on the outcome of a publish. A stop that this page sent meanwhile may have overtaken it, and is sent again. */
type ResendOvertakingStop = <T>(channel: string, published: Promise<T>) => Promise<T>;

export function startDrive(
  context: RobotContext,
  media: Pick<Media, "shown">,
): Drive & { resendOvertakingStop: ResendOvertakingStop } {
  const { signal, manifest } = context;
  const teleop = createClient(TeleopService, context.transport);
  const state = new Value<DriveState | undefined>(undefined);
  const control = new Value<Control>({ state: "none" });
  const feedback = new Value<Feedback | undefined>(undefined);
  const intent = new Intent();
  const own = intent.input();
  const stops = new Stops({
    packets: context.packets,
    call: (emergency) =>
      teleop[emergency ? "emergencyStop" : "stop"]({}, { timeoutMs: STOP_CALL_TIMEOUT_MS }),
    state,
    signal,
  });
  let lease: Lease | undefined;
  /** Aborts at this page's next stop, which has connections of its own and can overtake a call. */
  let untilStop = new AbortController();

  const forget = (): void => state.set(undefined);
  redial({ signal, delayMs: REDIAL_MS, onDrop: forget }, async () => {
    // A browser opens its sockets one after another, so a picture that is asked for at once goes first.
    await pause(0, signal);
    for await (const response of teleop.watchState({}, { signal })) state.set(response.state);
  }).then(forget, forget);

  // A page without the focus gets no keyup events.
  globalThis.window?.addEventListener("blur", () => intent.interrupt(), { signal });
  // Nor does one while the browser drags a link, a picture or selected text.
  globalThis.window?.addEventListener("dragstart", () => intent.interrupt(), { signal, capture: true });
  globalThis.window?.addEventListener("pagehide", () => lease?.release(), { signal });
  globalThis.document?.addEventListener("visibilitychange", () => intent.interrupt(), { signal });

  const take = async (options: TakeOptions = {}): Promise<void> => {
    if (!isBrowserSupported()) throw new Error(BROWSER_TOO_OLD);
    const offer = manifest.get().drive;
    if (!offer) throw new Error(`${context.id} cannot be driven`);
    if (control.get().state === "driving") return;
    lease?.release();
    lease = new Lease({ context, teleop, media, intent, control, feedback }, offer, options);
    const outcome = await until(control, ({ state }) => state !== "asking", signal);
    if (outcome.state === "none") throw new Error(outcome.cause?.message ?? "The request was withdrawn.");
  };
  const handBack = async (): Promise<void> => {
    if (state.get()?.takeover?.handedBack !== false) throw new Error("No program waits for a handback.");
    // Only a person who holds the lease can hand back, and whoever took over may have left.
    await take({ program: false, blind: false });
    lease?.handBack();
    const outcome = await until(control, ({ state }) => state !== "driving", signal);
    const why = outcome.state === "none" ? outcome.cause : undefined;
    if (why?.code !== "handed_back") throw new Error(why?.message ?? "Control was given up first.");
  };
  const sendStop = async (emergency: boolean): Promise<StopReport> => {
    try {
      return await stops.send(emergency);
    } catch (error) {
      const report = { emergency, state: "failed", reason: describeError(error) } as const;
      isolate(() => stops.last.set(report));
      return report;
    }
  };
  const stop = (emergency: boolean): Promise<StopReport> => {
    const report = sendStop(emergency);
    untilStop.abort(cause(emergency ? "emergency_stop" : "stop", context.session.name));
    untilStop = new AbortController();
    intent.interrupt();
    return report;
  };
  const move: Drive["move"] = async (twist, durationMs) => {
    if (!isBrowserSupported()) throw new Error(BROWSER_TOO_OLD);
    const stopped = untilStop.signal;
    const call = within(signal, stopped);
    try {
      return (await teleop.move({ twist, duration: durationFromMs(durationMs) }, { signal: call.signal }))
        .cause;
    } catch (error) {
      if (stopped.aborted) return stopped.reason;
      throw error;
    } finally {
      call.abort();
    }
  };
  const resendOvertakingStop: ResendOvertakingStop = (channel, published) => {
    const stopped = untilStop.signal;
    const moves = manifest.get().channels.find(({ name }) => name === channel)?.moves;
    // After an emergency stop the robot refuses the value by itself.
    return published.finally(() => moves && stopped.reason?.code === "stop" && void stops.send(false));
  };

  return {
    state,
    control,
    feedback,
    commanded: intent.twist,
    commandedStreams: intent.streams,
    lastStop: stops.last,
    take,
    release: () => lease?.release(),
    handBack,
    answer: (give) => lease?.answer(give),
    set: ({ vx = 0, vy = 0, wz = 0 }) => own.set({ vx, vy, wz }),
    input: (onInterrupt) => intent.input(onInterrupt),
    stream: (name, values) => {
      const { maxSpeed } = context.session;
      if (values && maxSpeed !== undefined)
        throw new Error(beyondSpeedLimit(`the stream "${name}"`, maxSpeed));
      const streams = manifest.get().drive?.streams ?? [];
      if (streams.includes(name)) return intent.stream(name, values);
      throw new Error(
        `${context.id} has no command stream "${name}"; it has ${streams.join(", ") || "none"}`,
      );
    },
    move,
    resendOvertakingStop,
    stop: () => stop(false),
    emergencyStop: () => stop(true),
    reset: async () => void (await teleop.resetEmergencyStop({}, { signal })),
  };
}
