import { cause } from "../../protocol/drive/causes.ts";
import { SafetyCore } from "../../robot/safety/core.ts";
import { driveSettings } from "../../robot/safety/settings.ts";
import { streamSpecs } from "../../robot/safety/stream-settings.ts";

export const FORWARD = { vx: 0.5, vy: 0, wz: 0 };
export const NEUTRAL = { vx: 0, vy: 0, wz: 0 };

/** Returns what draws a number between two others, the same for each seed. */
export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b9);
  return (least, most) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return least + (state / 2 ** 32) * (most - least);
  };
}

export function caller(name, id = name) {
  return { id, sfu: `sfu ${id}`, session: `session ${name}`, principal: `key ${name}`, name, viewerId: "" };
}

/** A safety core on a clock of its own, with well-behaved callers whose every field a test can spoil. */
export function coreOnClock({
  latchedBy,
  takeover,
  grips,
  padRested = true,
  streams = {},
  ...settings
} = {}) {
  const core = new SafetyCore({
    settings: driveSettings(settings),
    streams: ["head", "grip", ...Object.keys(streams)],
    streamSpecs: streamSpecs(streams),
    generation: 40n,
    latchedBy,
    takeover,
    grips,
  });
  const alive = new Set();
  let effects = [];
  let sequence = 0;
  let generation;
  let goalId = 0;

  const robot = {
    now: 100_003,
    core,
    /** The calls whose heartbeats arrive while time passes. */
    alive,
    beacon: undefined,
    step(event) {
      for (const effect of core.step(event, robot.now)) {
        effects.push(effect);
        if (effect.kind === "granted") generation = effect.generation;
        if (effect.kind === "beacon") robot.beacon = effect.beacon;
      }
    },
    /** Ticks every 10 ms and at the end. */
    wait(ms, onTick = () => {}) {
      for (const end = robot.now + ms; robot.now < end; ) {
        robot.now = Math.min(end, robot.now + 10);
        robot.step({ kind: "tick" });
        for (const id of alive) robot.step({ kind: "heartbeat", id });
        onTick();
      }
    },
    /** The effects of one kind since the last look at that kind. */
    take(kind) {
      const taken = effects.filter((effect) => effect.kind === kind);
      effects = effects.filter((effect) => effect.kind !== kind);
      return taken;
    },
    /** The outputs since the last look, as "0.5 command" or "0 watchdog". */
    outputs: () => robot.take("output").map(({ twist, cause }) => `${twist.vx} ${cause}`),
    /** The calls that were refused or ended since the last look, as "Ada held". */
    told: (kind) => robot.take(kind).map(({ to, cause }) => `${to.id} ${cause.code}`),
    forget() {
      effects = [];
    },
    /** The next beacon. */
    listen() {
      for (const { beacon } = robot; robot.beacon === beacon && core.state.driver; ) robot.wait(10);
      return robot.beacon;
    },
    acquire(name, { id = name, ...fields } = {}) {
      alive.add(id);
      robot.step({ kind: "acquire", caller: caller(name, id), blind: true, contest: "none", ...fields });
    },
    send(twist, { from = core.state.driver?.id, ...fields } = {}) {
      const command = { generation, sequence: ++sequence, epoch: core.state.epoch, echoMs: robot.now };
      robot.step({ kind: "command", from, command: { ...command, action: { twist }, ...fields } });
    },
    stream: (stream, values, fields) => robot.send(undefined, { action: { stream, values }, ...fields }),
    /** Takes the lease and sets off. */
    drive(name = "Ada", fields = {}, commandFields = {}) {
      robot.acquire(name, fields);
      robot.send(NEUTRAL, commandFields);
      robot.send(FORWARD, commandFields);
      if (robot.outputs().at(-1) !== "0.5 command") throw new Error("the robot did not set off");
      robot.forget();
    },
    move(name, { id = `${name}'s move`, ...fields } = {}) {
      alive.add(id);
      const move = { twist: FORWARD, durationMs: 2000, echoMs: robot.now, waitedMs: 0 };
      robot.step({ kind: "move", caller: caller(name, id), ...move, ...fields });
    },
    stop: (by, emergency = false) => robot.step({ kind: "stop", by, principal: `key ${by}`, emergency }),
    reset: (echoMs = robot.now) => robot.step({ kind: "reset", echoMs }),
    pad: (vx) => robot.step({ kind: "local", twist: { ...NEUTRAL, vx } }),
    gone: (id) => robot.step({ kind: "gone", id, cause: cause("released") }),
    /** Returns why it is refused, if it is. */
    publish(name, fields) {
      robot.step({ kind: "publish", session: `session ${name}`, ...fields });
      return robot.take("publish_refused").map(({ cause }) => ({ ...cause }))[0];
    },
    /** Returns its id. With `taken: null` the robot has yet to answer. */
    goal(name, { channel = "goal", taken = true } = {}) {
      const id = ++goalId;
      robot.step({ kind: "goal", goal: { id, sender: { session: `session ${name}`, name }, channel } });
      if (taken !== null) robot.step({ kind: "goal_answered", id, taken });
      return id;
    },
    navigating: (active) => robot.step({ kind: "navigating", active }),
    odometry: (vx) => robot.step({ kind: "odometry", twist: { ...NEUTRAL, vx } }),
  };
  if (padRested) robot.pad(0);
  return robot;
}
