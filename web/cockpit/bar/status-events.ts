import {
  type Cause,
  type Control,
  type Drive,
  type DriveState,
  isNeutral,
  type StopReport,
} from "../../sdk/index.ts";
import { isNewStop } from "../common/new-stop.ts";

/** A confirmation is one short sentence. */
const CONFIRMATION_MS = 4000;
/** A reason must still be there when the driver looks up from the picture. */
const REASON_MS = 10_000;
/** The robot forgives a short gap, and a key that is still held then drives on. Its reason stays this long. */
const RESUMED_MS = 1000;

/** These are about one other driver, and are true only while that one drives. */
const ABOUT_A_DRIVER = new Set([
  "held",
  "handover_refused",
  "handover_unanswered",
  "handed_over",
  "taken",
  "idle",
]);

interface Observation {
  state: DriveState | undefined;
  control: Control;
  lastStop: StopReport | undefined;
  /** This page's controls ask for motion. */
  commanding: boolean;
  /** The robot says that it follows them. */
  moving: boolean;
}

/** An arm counts as the base does. Its output may be a position, so only the lack of a refusal says that it follows. */
export function observationOf(drive: Drive): Observation {
  const feedback = drive.feedback.get();
  const streaming = drive.commandedStreams.get().size > 0;
  return {
    state: drive.state.get(),
    control: drive.control.get(),
    lastStop: drive.lastStop.get(),
    commanding: streaming || !isNeutral(drive.commanded.get()),
    moving: feedback !== undefined && (!isNeutral(feedback.output) || (streaming && !feedback.cause)),
  };
}

export interface RecentEvents {
  /** This page's last stop. */
  ownStop?: StopReport;
  /** The robot has been out of reach since that stop was sent, and is back. */
  reconnected?: boolean;
  /** Why the robot stopped under its present driver. */
  robotStop?: Cause;
  /** Why this page lost control or was refused it. */
  controlEnd?: Cause;
}

interface Timed<T> {
  value: T;
  untilMs: number;
}

/** The events that the status line may still mention. One that has expired or been overtaken never returns. */
export class StatusEvents {
  readonly #viewerId: string;
  #last: Observation;
  #ownStop: (Timed<StopReport> & { reconnected?: boolean }) | undefined;
  #robotStop: Timed<Cause> | undefined;
  /** `driver` is the viewer id of the other driver, once the robot has named one. */
  #controlEnd: (Timed<Cause> & { driver?: string }) | undefined;

  /** What `first` holds has happened earlier, and is no event. */
  constructor(viewerId: string, first: Observation) {
    this.#viewerId = viewerId;
    this.#last = { ...first, lastStop: first.lastStop?.state === "confirmed" ? first.lastStop : undefined };
  }

  observe(now: Observation, nowMs: number): RecentEvents {
    this.#followOwnStop(now, nowMs);
    this.#followRobotStop(now, nowMs);
    this.#followControl(now, nowMs);
    this.#last = now;
    const current = <T>(event: Timed<T> | undefined): T | undefined =>
      event && nowMs < event.untilMs ? event.value : undefined;
    const end = this.#controlEnd;
    const driverUnknown = end && ABOUT_A_DRIVER.has(end.value.code) && end.driver === undefined;
    return {
      ownStop: current(this.#ownStop),
      reconnected: this.#ownStop?.reconnected,
      robotStop: current(this.#robotStop),
      controlEnd: driverUnknown ? undefined : current(end),
    };
  }

  /** A stop that is not confirmed never expires: only a later stop, or this page driving on, ends it. */
  #followOwnStop({ state, control, lastStop, commanding }: Observation, nowMs: number): void {
    const last = this.#last;
    if (lastStop && lastStop !== last.lastStop) {
      const forMs = lastStop.state === "confirmed" ? CONFIRMATION_MS : Number.POSITIVE_INFINITY;
      this.#ownStop = { value: lastStop, untilMs: nowMs + forMs };
    }
    const stop = this.#ownStop;
    if (!stop) return;
    if (state && !last.state) stop.reconnected = true;
    const drivesOn =
      (commanding && !last.commanding) || (control.state === "asking" && last.control.state !== "asking");
    const latchWasShown = state?.latch || (state && last.state?.latch);
    const overtaken =
      stop.value.state === "confirmed"
        ? commanding ||
          (!state && last.state) ||
          state?.local ||
          (state?.driver && state.driver.viewerId !== last.state?.driver?.viewerId)
        : !stop.value.emergency && isNewStop(state, last.state) && state?.lastStop?.code === "stop";
    const resending = stop.value.state === "failed" && stop.value.resending;
    if ((drivesOn && !resending) || latchWasShown || overtaken) this.#ownStop = undefined;
  }

  #followRobotStop({ state, commanding, moving }: Observation, nowMs: number): void {
    const last = this.#last;
    const sameDriver = state?.driver && state.driver.viewerId === last.state?.driver?.viewerId;
    if (!sameDriver || state.latch || last.state?.latch || (commanding && !last.commanding)) {
      this.#robotStop = undefined;
    } else if (isNewStop(state, last.state) && state.lastStop) {
      this.#robotStop = { value: state.lastStop, untilMs: nowMs + REASON_MS };
    } else if (this.#robotStop && moving && !last.moving) {
      this.#robotStop.untilMs = Math.min(this.#robotStop.untilMs, nowMs + RESUMED_MS);
    }
    // This page's own stop is told once, as its confirmation.
    if (this.#robotStop?.value.code === "stop" && this.#ownStop?.value.state === "confirmed")
      this.#robotStop = undefined;
  }

  #followControl({ state, control }: Observation, nowMs: number): void {
    if (control !== this.#last.control) {
      const cause = control.state === "none" ? control.cause : undefined;
      this.#controlEnd = cause && { value: cause, untilMs: nowMs + REASON_MS };
    }
    const end = this.#controlEnd;
    if (!end) return;
    // The time to read it starts once the robot is back, since "Reconnecting" stands in its place until then.
    if (state && !this.#last.state && end.value.code === "link_lost") end.untilMs = nowMs + REASON_MS;
    // The robot's state and the end of the call come on two connections, in either order.
    const driver = state?.driver?.viewerId === this.#viewerId ? undefined : state?.driver?.viewerId;
    if (ABOUT_A_DRIVER.has(end.value.code)) end.driver ??= driver;
    if (driver !== end.driver || (state && nowMs >= end.untilMs)) this.#controlEnd = undefined;
  }
}
