/** An arm with a gripper among the simulated drivers: what they ask of it, how it follows, and what must hold of its outputs. */
import { ok } from "node:assert";
import { StreamGuard } from "../../robot/safety/stream-guard.ts";
import { streamSpecs } from "../../robot/safety/stream-settings.ts";
import { QUANTUM_MS } from "./network.ts";

const WATCHDOG_MS = 300;
const RATE = 1;
const EPSILON = 1e-9;
const axis = (name) => ({ name, min: -1, max: 1, rate: RATE });
export const ARM_SPECS = streamSpecs({
  tool: { kind: "twist", group: "arm", axes: [axis("x")] },
  joints: { kind: "position", group: "arm", axes: [axis("elbow")] },
  jaw: { kind: "gripper", axes: [axis("jaw")] },
});
/** The jaws meet an object here. */
const OBJECT = -0.3;

export class Arm {
  readonly #world;
  readonly #robot;
  readonly #bug;
  readonly #guards = new Map(ARM_SPECS.map((spec) => [spec.name, new StreamGuard(spec, WATCHDOG_MS)]));
  readonly #at = { elbow: 0, jaw: 0 };
  /** What each controller was last given. */
  readonly #given = Object.fromEntries(
    ARM_SPECS.map(({ name }) => [name, { value: 0, running: false, atMs: 0 }]),
  );
  /** The joint states that the core has had. */
  #reported;
  #silentUntil = 0;
  #blockedUntil = 0;
  #wishes = {};

  constructor(world, robot, bug) {
    this.#world = world;
    this.#robot = robot;
    this.#bug = bug;
  }

  /** What a driver sends beside its twist. */
  actions() {
    return Object.entries(this.#wishes).map(([stream, values]) => ({ stream, values }));
  }

  act() {
    const world = this.#world;
    const { now } = world;
    if (world.onceIn(2)) {
      const values = () => world.pick([[], [world.between(-3, 3)], [world.between(-3, 3)]]);
      this.#wishes = {
        [world.pick(["tool", "joints"])]: values(),
        ...(world.random() < 0.5 && { jaw: values() }),
      };
    }
    if (world.onceIn(100)) this.#wishes = { joints: [0, 0] };
    if (world.onceIn(20)) this.#silentUntil = now + world.between(100, 2000);
    if (world.onceIn(20)) this.#blockedUntil = now + world.between(100, 3000);
    this.#move();
    if (now % 40 === 0 && now >= this.#silentUntil)
      this.#robot.receive({ kind: "joints", positions: { ...this.#at } });
    for (const guard of this.#guards.values())
      this.#write(this.#bug.noStreamGuard ? undefined : guard.tick(now), "guard");
    for (const { running, atMs } of Object.values(this.#given))
      ok(!running || now - atMs <= WATCHDOG_MS + 100, "a stream runs on with nobody feeding it");
  }

  /** One step of the core. */
  hear(event, effects) {
    const { now } = this.#world;
    if (event.kind === "joints") this.#reported = { ...event.positions, atMs: now };
    for (const effect of effects) {
      if (effect.kind !== "stream_output") continue;
      this.#judge(effect);
      this.#write(this.#guards.get(effect.name).pass(effect, now, now), "output");
    }
  }

  bridgeDied() {
    this.#reported = undefined;
    for (const guard of this.#guards.values()) this.#write(guard.halt("bridge_ended"), "guard");
  }

  #move() {
    const { tool, joints, jaw } = this.#given;
    const most = (RATE * QUANTUM_MS) / 1000;
    const towards = (from, to) => from + Math.max(-most, Math.min(most, to - from));
    this.#at.jaw = Math.max(OBJECT, towards(this.#at.jaw, jaw.value));
    if (this.#world.now < this.#blockedUntil) return;
    const wanted = tool.atMs > joints.atMs ? this.#at.elbow + tool.value * most : joints.value;
    this.#at.elbow = Math.max(-1, Math.min(1, towards(this.#at.elbow, wanted)));
  }

  #judge({ name, values: [value], cause }) {
    const { now } = this.#world;
    const last = this.#given[name];
    const step = (RATE * Math.min(now - last.atMs, 100)) / 1000 + EPSILON;
    ok(Math.abs(value) <= 1, "a stream left its range");
    if (cause === "command") {
      const rival = this.#given[{ tool: "joints", joints: "tool" }[name]];
      ok(!rival?.running, "two streams move the same joints");
    }
    if (name === "tool") {
      if (cause !== "command") return ok(value === 0, "a velocity's stop is not zero");
      const carried = Math.sign(value) === Math.sign(last.value) ? Math.abs(last.value) : 0;
      return ok(Math.abs(value) <= carried + step, "a velocity outran its rate");
    }
    const ageMs = now - this.#reported?.atMs;
    if (cause !== "command" && name === "jaw") return ok(value === last.value, "a stop changed the grip");
    const off = Math.abs(value - this.#reported?.[name === "jaw" ? "jaw" : "elbow"]);
    if (cause !== "command")
      return ok(off <= RATE * (0.05 + ageMs / 1000) + EPSILON, "a stop did not hold the joint");
    ok(ageMs <= 500, "a position moved without joint states");
    if (last.running) return ok(Math.abs(value - last.value) <= step, "a position jumped");
    ok(
      off <= RATE * 0.05 + EPSILON || (name === "jaw" && value === last.value),
      "a position started away from its joint",
    );
  }

  #write(output, by) {
    if (!output) return;
    const {
      name,
      values: [value],
      cause,
    } = output;
    const last = this.#given[name];
    this.#robot.count(`stream ${by} ${cause}`);
    if (by === "guard") ok(value === (name === "tool" ? 0 : last.value), "the guard's stop moved something");
    this.#given[name] = { value, running: cause === "command", atMs: this.#world.now };
  }
}

const inOutputs = (change) => ({
  after: (effects) =>
    effects.map((each) => (each.kind === "stream_output" ? { ...each, ...change(each) } : each)),
});

/** Planted bugs, each with the violation that the checker should name. */
export const ARM_BUGS = {
  "a stop zeroes the gripper": [
    inOutputs(({ name, cause }) => name === "jaw" && cause !== "command" && { values: [0] }),
    /grip/,
  ],
  "a stop leaves a velocity on": [
    inOutputs(({ name, cause }) => name === "tool" && cause !== "command" && { values: [0.1] }),
    /not zero/,
  ],
  "a position starts from zero": [
    { before: (event) => (event.kind === "joints" ? { ...event, positions: { elbow: 0, jaw: 0 } } : event) },
    /started away|did not hold/,
  ],
  "a position's steps are too long": [
    inOutputs(({ name, values }) => name === "joints" && { values: [values[0] * 1.02] }),
    /jumped|range/,
  ],
  "nothing guards a frozen bridge's streams": [{ noStreamGuard: true }, /runs on/],
};
