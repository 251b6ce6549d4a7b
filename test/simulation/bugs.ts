/** Planted bugs: each changes what the core sees or does as one missing line in it would. */

const inCommands = (change) => ({
  before: (event, core, now) =>
    event.kind === "command"
      ? { ...event, command: { ...event.command, ...change(core, now, event.command) } }
      : event,
});
const inOutputs = (change) => ({
  after: (effects) => effects.flatMap((effect) => (effect.kind === "output" ? change(effect) : effect)),
});
const withoutEffect = (test) => ({ after: (effects) => effects.filter((effect) => !test(effect)) });
const ignoring = (kind) => ({ before: (event) => (event.kind === kind ? { kind: "tick" } : event) });
let arrivals = 0;

/** For each: the bug, and the violation that the checker should name. */
export const BUGS = {
  "a command's age is not checked": [inCommands((_core, now) => ({ echoMs: now })), /stale command/],
  "a command's epoch is not checked": [
    inCommands((core) => ({ epoch: core.state.epoch })),
    /last stop|no neutral/,
  ],
  "a command's order is not checked": [inCommands(() => ({ sequence: ++arrivals })), /out of order/],
  "the picture is not checked": [inCommands((_core, now) => ({ frameCaptureMs: now })), /picture/],
  "a slow camera is given a longer limit": [
    inCommands((_core, now, { frameCaptureMs }) => ({ frameCaptureMs: Math.min(now, frameCaptureMs + 300) })),
    /picture|driven blind/,
  ],
  "a person who leaves hands back": [
    {
      before: (event, { state }) =>
        event.kind === "gone" && state.takeover && state.driver?.id === event.id
          ? { kind: "hand_back", id: event.id }
          : event,
    },
    /no handback/,
  ],
  "the sender is not checked": [
    {
      before: (event, core) => (event.kind === "command" ? { ...event, from: core.state.driver?.id } : event),
    },
    /another than the holder/,
  ],
  "the lease never expires": [
    {
      before: (event, core) =>
        event.kind === "tick" ? { kind: "heartbeat", id: core.state.driver?.id ?? "" } : event,
    },
    /dead lease|ran on/,
  ],
  "a move's age is not checked": [
    {
      before: (event, _core, now) => (event.kind === "move" ? { ...event, echoMs: now, waitedMs: 0 } : event),
    },
    /stale or overlong/,
  ],
  "the watchdog goes quiet without a zero": [
    inOutputs((output) => (output.cause === "watchdog" ? [] : output)),
    /watchdog is late/,
  ],
  "the pad takes over without a zero": [
    inOutputs((output) =>
      output.cause === "local" && !Object.values(output.twist).some(Boolean) ? [] : output,
    ),
    /interleave|watchdog is late/,
  ],
  "a stop's zero is sent twice": [
    inOutputs((output) => (output.cause === "stop" ? [output, output] : output)),
    /2 zeros/,
  ],
  "the limits are too wide": [
    inOutputs((output) => ({ ...output, twist: { ...output.twist, wz: output.twist.wz * 1.01 } })),
    /within the limits|without a command/,
  ],
  "an assist turns a command another way": [
    inOutputs((output) => ({ ...output, twist: { ...output.twist, vy: output.twist.vy * 0.99 } })),
    /within the limits/,
  ],
  "the acceleration limit delays a zero": [
    inOutputs((output) =>
      output.cause === "command" && !Object.values(output.twist).some(Boolean) ? [] : output,
    ),
    /zero was delayed/,
  ],
  "speed does not follow the delay": [
    inCommands((_core, now, { frameCaptureMs, echoMs }) => ({
      frameCaptureMs: now - frameCaptureMs < 600 ? now : frameCaptureMs,
      echoMs: now - echoMs < 500 ? now : echoMs,
    })),
    /driven blind|picture/,
  ],
  "any camera will do for reversing": [inCommands(() => ({ camera: "rear" })), /rear camera/],
  "a key's speed limit is ignored": [
    {
      before: (event) =>
        event.kind === "move" ? { ...event, caller: { ...event.caller, maxSpeed: undefined } } : event,
    },
    /key allows/,
  ],
  "the guard sees no obstacles": [
    {
      before: (event) =>
        event.surroundings ? { ...event, surroundings: { ...event.surroundings, points: [] } } : event,
    },
    /stop short/,
  ],
  "a late reading counts as new": [
    { before: (event, _core, now) => (event.surroundings ? { ...event, takenMs: now } : event) },
    /silent sensor/,
  ],
  "creeping is not audited": [withoutEffect(({ kind }) => kind === "crept"), /not audited/],
  "a restart forgets the latch": [
    { disk: (disk) => Object.assign(disk, { latchedBy: undefined }) },
    /while latched/,
  ],
  "a restart forgets a takeover": [
    { disk: (disk) => Object.assign(disk, { takeover: undefined }) },
    /no handback/,
  ],
  "generations go by the wall clock alone": [
    { disk: (disk) => Object.assign(disk, { run: 0 }) },
    /generation did not rise/,
  ],
  "a publisher needs no silence": [
    withoutEffect(({ kind, cause }) => kind === "publish_refused" && cause.code === "needs_silence"),
    /resumed without silence/,
  ],
  "taking control cancels no goal": [
    withoutEffect(({ kind, cause }) => kind === "cancel" && cause === "taken"),
    /goal outlived|owner's name/,
  ],
  "a goal outlasts its sender's key": [ignoring("owner_ended"), /goal outlived/],
  "a goal has no owner": [ignoring("goal"), /owner's name/],
  "a stop is not checked against odometry": [
    { show: (state) => ({ ...state, alarm: undefined }) },
    /no alarm/,
  ],
  "the robot's own motion is not shown": [
    { show: (state) => ({ ...state, movingByItself: false }) },
    /no owner is not shown/,
  ],
  "the base's absence is ignored": [
    ignoring("base"),
    /base that is away|no neutral|last stop|through neutral/,
  ],
  "a restart takes the pad for neutral": [
    { started: (core, now) => core.step({ kind: "local", twist: { vx: 0, vy: 0, wz: 0 } }, now) },
    /without passing through neutral/,
  ],
  "nothing guards a frozen bridge": [{ noGuard: true }, /motors run on/],
};
