/** Every reason for which a robot stops or refuses, in words for its driver. `who` is someone's name. */
const WORDS = {
  watchdog: () => "Commands stopped reaching the robot, so it stopped.",
  stale: () => "Commands reach the robot too late to be safe: the round trip is too long.",
  video: () => "The picture is frozen, late or missing. The robot will not move until it is live.",
  invalid: () => "The robot dropped a command that it cannot use.",
  needs_neutral: () => "Let go of the controls, then press again.",
  stop: (who: string) => `${who} stopped the robot.`,
  emergency_stop: (who: string) => `The emergency stop was latched by ${who}. Reset it to drive again.`,
  local: () => "Someone at the robot has control.",
  local_watchdog: () => "The gamepad on the robot went quiet, so the robot stopped.",
  base_away: () => "The robot's base is not taking commands.",
  bridge_ended: () => "The bridge on the robot was restarted.",
  base_returned: () => "The robot's base is back. Let go of the controls, then press again.",
  no_joint_states: (joint: string) =>
    `The robot does not know where the joint "${joint}" is: its joint states are missing or stale.`,
  stream_away: (name: string) => `The controller of "${name}" is not taking commands.`,
  stream_conflict: (names: string) => `${names} move the same joints. Let go of one before using the other.`,
  stream_length: (name: string) => `A command for "${name}" must have one value for each of its axes.`,
  not_stopped: () => "The robot is still moving after a stop. Use its hardware emergency stop.",
  stop_unseen: () => "The robot was not seen to stop: its odometry went silent while it moved.",

  held: (who: string) => `${who} is driving.`,
  handover_refused: (who: string) => `${who} keeps control.`,
  handover_unanswered: (who: string) => `${who} did not answer.`,
  needs_picture: () => "This robot may only be driven with a live picture.",
  no_drive: () => "This robot cannot be driven.",
  recent_stop: (who: string) => `${who} has just stopped the robot. Try again in 2 s.`,
  needs_silence: (what: string) => `${what} Send nothing that moves the robot for 2 s, then try again.`,

  released: () => "The driver gave up control or went away.",
  lease_expired: () => "The driver's heartbeat stopped reaching the robot.",
  link_lost: () => "The robot lost its link to the hub.",
  session_ended: () => "The driver's session has ended.",
  handed_over: (who: string) => `Control was handed to ${who}.`,
  taken: (who: string) => `${who} took control.`,
  taken_over: (who: string) => `${who} took over. No program may drive until a person hands back.`,
  handed_back: (who: string) => `${who} handed control back to programs.`,
  idle: (who: string) => `Control went to ${who} after a minute without motion.`,
  obstacle: () => "Something is in the way, so the robot stopped.",
  move_done: () => "The move ran for its full time.",
  move_replaced: () => "A newer command replaced the move.",
  shutdown: () => "The robot's bridge is shutting down.",
} satisfies Record<string, (who: string) => string>;

export type CauseCode = keyof typeof WORDS;

export interface Cause {
  code: CauseCode;
  message: string;
}

export function cause(code: CauseCode, who = ""): Cause {
  return { code, message: WORDS[code](who) };
}
