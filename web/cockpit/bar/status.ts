import {
  type Cause,
  type Control,
  type DriveOffer,
  type DriveState,
  isTrouble,
  type Limit,
  type Link,
  suggestedVideoAgeMs,
} from "../../sdk/index.ts";
import type { Tone } from "../common/badge.tsx";
import { rate, sentence } from "../common/format.ts";
import type { RecentEvents } from "./status-events.ts";

/** The present state, and the events that have not yet expired. */
export interface Situation extends RecentEvents {
  offer: DriveOffer | undefined;
  viewerId: string;
  mayDrive: boolean;
  mayReset: boolean;
  link: Link;
  /** The robot or its hub does not answer, though the link may not have been given up yet. */
  silent?: boolean;
  state: DriveState | undefined;
  control: Control;
  /** Why the robot does not follow this page's commands now. */
  cause: Cause | undefined;
  /** The assist that lowers them. */
  limit?: Limit;
  roundTripMs: number | undefined;
  /** The measured rate of the camera in the main view. Zero while unknown. */
  cameraHz: number;
  /** The share of the robot's top speed that this page's controls ask for. */
  speed: number;
  /** The session's limit in m/s, and whether this robot's bridge enforces it. */
  speedLimit?: { maxSpeed: number; enforced: boolean };
}

export interface Status {
  tone: Tone;
  title: string;
  /** What to do about it. */
  detail: string;
}

type Rule = (situation: Situation) => Status | undefined;

/** The most urgent first. */
const RULES: Rule[] = [
  alarm,
  latched,
  ownStop,
  reconnecting,
  unanswered,
  localControl,
  notMoving,
  assisted,
  lostControl,
  ownMotion,
  robotWarning,
];

/** What the robot says after any stop, which adds nothing to its confirmation. */
const AFTER_A_STOP = new Set(["stop", "needs_neutral"]);

/** The robot words these as conditions that hold now. Once it no longer reports one, only the stop is still true. */
const PAST_CONDITIONS: Record<string, string> = {
  video: "The picture was frozen or late. Press again to drive on.",
  local: "Someone at the robot had control. Press again to drive on.",
};

/** The robot's own words for these say that it will not move, which is untrue while it navigates. */
const REFUSALS: Record<string, string> = { video: "The picture is frozen, late or missing." };

/** The one thing that the person most needs to know: why the robot will not move, and what to do. */
export function statusOf(situation: Situation): Status {
  return RULES.map((rule) => rule(situation)).find(Boolean) ?? whoDrives(situation);
}

function alarm({ state }: Situation): Status | undefined {
  if (!state?.alarm) return undefined;
  const latch = state.latch ? ` The emergency stop is latched by ${state.latch.by}.` : "";
  return say("danger", "Not stopped", `${state.alarm.message}${latch}`);
}

function latched({ state, mayReset, silent }: Situation): Status | undefined {
  if (!state?.latch || silent) return undefined;
  if (state.movingByItself)
    return say(
      "danger",
      "Emergency stop latched",
      `By ${state.latch.by}, but the robot is moving by itself.`,
    );
  const next = mayReset ? "" : " Your session may not reset it.";
  return say("danger", "Emergency stop latched", `By ${state.latch.by}, confirmed by the robot.${next}`);
}

function ownStop(situation: Situation): Status | undefined {
  const { ownStop: stop, reconnected, state, cause, viewerId, offer } = situation;
  if (stop?.state === "failed") {
    const title = stop.emergency ? "Not latched" : "Stop not confirmed";
    if (stop.resending) {
      const next = stop.keptByHub ? "The hub latches it when it returns." : "This page keeps sending it.";
      return say("danger", title, `${sentence(stop.reason)} ${next} Stop the robot by other means.`);
    }
    return reconnected && state
      ? say("danger", title, "The robot was out of reach then, and is back. Press it again.")
      : say("danger", title, `${sentence(stop.reason)} Stop the robot by other means.`);
  }
  if (stop?.state === "asked") return say("warn", "Stop asked", "Waiting for the robot to confirm.");
  if (!stop) return undefined;
  // A goal that came after the stop has set the robot off again.
  if (state?.goal) return undefined;
  if (state?.movingByItself) return say("warn", "Stop confirmed", "The robot has not come to rest yet.");
  if (cause && !AFTER_A_STOP.has(cause.code)) return say("warn", "Stop confirmed", cause.message);
  if (!offer) return say("warn", "Stop confirmed", "Reins does not control this robot's motors.");
  // This page is not told when another driver sets off again, which may be at once.
  if (state?.driver && state.driver.viewerId !== viewerId)
    return say("good", "Stop confirmed", `${state.driver.name} still has control, and can drive on.`);
  return say("good", "Stop confirmed", "The robot has stopped its motors.");
}

function reconnecting({ link, control, mayDrive }: Situation): Status | undefined {
  if (link.state === "online" || control.state === "driving") return undefined;
  const next = mayDrive ? " Control is not taken again by itself." : "";
  return say("warn", "Reconnecting", `${sentence(link.reason)}${next}`);
}

/** A driver has the robot's beacons to go by. */
function unanswered({ silent, control, state }: Situation): Status | undefined {
  if (!silent || control.state === "driving") return undefined;
  const detail = state?.latch
    ? `${state.latch.by} latched the emergency stop, but it may have been reset since.`
    : "What the robot does now is not known.";
  return say("warn", "No answer", detail);
}

function localControl({ state, silent }: Situation): Status | undefined {
  if (!state?.local || silent) return undefined;
  return say("warn", "Local control", "A gamepad on the robot is in use. It beats any remote driver.");
}

function notMoving(situation: Situation): Status | undefined {
  const { cause, control, robotStop, roundTripMs, offer } = situation;
  // With no word from the robot, the page cannot know whether it moves.
  if (cause?.code === "no_beacon") return say("warn", "No answer", cause.message);
  if (movesWithoutDriver(situation)) return undefined;
  if (cause?.code === "stale" && offer) {
    // The round trip is a median, so it can still be under the limit when commands are already late.
    const isOver = roundTripMs !== undefined && roundTripMs > offer.maxAgeMs;
    const measured = isOver ? `${Math.round(roundTripMs)} ms` : "too long";
    return say("warn", "Not moving", `The round trip is ${measured}. The robot allows ${offer.maxAgeMs} ms.`);
  }
  // A slow camera's picture is too old only between its frames, so the advice covers the stop that follows too.
  const advice = (cause ?? robotStop)?.code === "video" && slowCameraAdvice(situation);
  if (advice && control.state === "driving") return say("warn", "Not moving", advice);
  if (cause && !(cause.code === "needs_neutral" && robotStop))
    return say("warn", "Not moving", cause.message);
  if (control.state !== "driving" || !robotStop) return undefined;
  return say("warn", "Stopped", PAST_CONDITIONS[robotStop.code] ?? robotStop.message);
}

/** What keeps a driver's commands from moving the robot does not hold up its own navigation. */
function movesWithoutDriver({ state }: Situation): boolean {
  return Boolean(state?.goal || state?.movingByItself);
}

function assisted(situation: Situation): Status | undefined {
  const { limit, control } = situation;
  if (!limit || !isTrouble(limit.assist) || control.state !== "driving") return undefined;
  if (movesWithoutDriver(situation)) return undefined;
  if (limit.scale > 0) return say("warn", "You are driving", limit.message);
  const next = limit.assist === "obstacle" ? " Drive another way, or creep." : "";
  return say("warn", "Held back", `${limit.message}${next}`);
}

function lostControl({ controlEnd }: Situation): Status | undefined {
  if (!controlEnd || controlEnd.code === "handed_back") return undefined;
  // The link is up again here, so what was wrong with it is no longer true.
  const detail =
    controlEnd.code === "link_lost"
      ? "The link to the robot was interrupted. Take control again to drive."
      : controlEnd.message;
  return say("warn", "Not in control", detail);
}

function ownMotion({ state, control, cause }: Situation): Status | undefined {
  if (!state || control.state === "asking") return undefined;
  const { goal, movingByItself } = state;
  const refusal = cause && !AFTER_A_STOP.has(cause.code) && (REFUSALS[cause.code] ?? cause.message);
  const cannotDrive = refusal && `You cannot drive now. ${refusal}`;
  if (goal) {
    const title = goal.following ? `Following ${goal.name}'s goal` : `${goal.name} sent a goal`;
    if (cannotDrive) return say("warn", title, `Stop cancels it. ${cannotDrive}`);
    const how = control.state === "driving" ? "You have control. Stop or driving" : "Stop or taking control";
    return say(goal.following ? "accent" : "quiet", title, `${how} cancels it.`);
  }
  if (!movingByItself) return undefined;
  return say(
    "warn",
    "Moving by itself",
    cannotDrive || "The robot's odometry shows motion that nobody here started.",
  );
}

/** The warning names its own subject: the drive output, the latch's file or the black box. */
function robotWarning({ state }: Situation): Status | undefined {
  return state?.warning ? say("warn", "Warning", sentence(state.warning)) : undefined;
}

function whoDrives(situation: Situation): Status {
  const { offer, mayDrive, state, control, speed, speedLimit } = situation;
  const paused = state?.takeover?.handedBack === false ? state.takeover.program : undefined;
  if (control.state === "driving") {
    if (situation.limit) return say("accent", "You are driving", situation.limit.message);
    if (paused) return say("accent", "You are driving", `${paused} may not drive until you hand back.`);
    const share = speed < 1 ? ` Top speed is ${Math.round(speed * 100)}%.` : "";
    const limit = speedLimit ? ` You are limited to ${speedLimit.maxSpeed} m/s.` : "";
    return say(
      "accent",
      "You are driving",
      slowCameraAdvice(situation) ?? `Hold a key or the stick to move.${limit}${share}`,
    );
  }
  if (control.state === "asking") {
    return say("accent", "Asking for control", `Waiting for ${control.holder ?? "the robot"} to answer.`);
  }
  if (!offer) return say("quiet", "Watching", "This robot cannot be driven from here.");
  if (speedLimit?.enforced === false)
    return say(
      "warn",
      "Watching",
      "This robot's bridge is too old to enforce your speed limit, so you cannot drive it.",
    );
  if (!state) return say("quiet", "Waiting for the robot", "It has not said who is driving.");
  if (state.driver && state.driver.viewerId === situation.viewerId)
    return say("quiet", "Giving up control", "Waiting for the robot to confirm.");
  if (state.driver?.program && mayDrive)
    return say("quiet", `${state.driver.name} is driving`, "It is a program. You can take control at once.");
  if (state.driver)
    return say("quiet", `${state.driver.name} is driving`, "You are watching, and can stop the robot.");
  if (paused) return say("quiet", "Nobody is driving", `${paused} may not drive until a person hands back.`);
  if (state.takeover)
    return say(
      "quiet",
      "Nobody is driving",
      `Handed back: ${state.takeover.program} may take control again.`,
    );
  return say(
    "quiet",
    "Nobody is driving",
    mayDrive ? "You are watching." : "Your session may watch and stop.",
  );
}

function slowCameraAdvice({ offer, cameraHz }: Situation): string | undefined {
  const suggestedMs = offer && suggestedVideoAgeMs(cameraHz, offer.maxVideoAgeMs);
  if (!suggestedMs) return undefined;
  return `Slow camera (${rate(cameraHz)}). If that is normal, set drive.max_video_age_ms to ${suggestedMs}.`;
}

function say(tone: Tone, title: string, detail: string): Status {
  return { tone, title, detail };
}
