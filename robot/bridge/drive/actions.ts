import type { Caller, Effect, Event } from "../../safety/events.ts";

/** What one output was given, after every limit, and by whom. */
export interface Action {
  /** Undefined for the base, whose values are vx, vy and wz. */
  stream?: string;
  /** Empty when a stream with no axes goes quiet. */
  values: number[];
  /** "command" or "local" for what someone asked. Otherwise it says why the output stops. */
  cause: string;
  /** Undefined for a stop that the robot made. */
  by?: { name: string; person: boolean };
  /** The frame that the command answered. */
  seen?: { camera: string; captureMs: number };
}

export const LOCAL_DRIVER = { name: "local gamepad", person: true };

/** The action in one of the effects of an event, if there is one. */
export function actionOf(
  effect: Effect,
  event: Event,
  driver: Caller | undefined,
  hasAxes: (stream: string) => boolean,
): Action | undefined {
  const action = outputOf(effect, hasAxes);
  if (action?.cause === "local") return { ...action, by: LOCAL_DRIVER };
  if (!action || !driver || !["command", "released"].includes(action.cause)) return action;
  const { camera, frameCaptureMs: captureMs } = event.kind === "command" ? event.command : {};
  const seen = camera === undefined || captureMs === undefined ? undefined : { camera, captureMs };
  return { ...action, by: { name: driver.name, person: driver.person === true }, seen };
}

function outputOf(effect: Effect, hasAxes: (stream: string) => boolean): Action | undefined {
  if (effect.kind === "output") {
    const { vx, vy, wz } = effect.twist;
    return { values: [vx, vy, wz], cause: effect.cause };
  }
  if (effect.kind === "stream_output")
    return { stream: effect.name, values: effect.values, cause: effect.cause };
  if (effect.kind !== "stream" || hasAxes(effect.name)) return undefined;
  return { stream: effect.name, values: effect.values ?? [], cause: effect.values ? "command" : "quiet" };
}
