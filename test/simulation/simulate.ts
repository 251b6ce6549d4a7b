/** The real safety core and motor guard among simulated drivers, hubs and networks. */
import { SafetyCore } from "../../robot/safety/core.ts";
import { firstGeneration, nextRun } from "../../robot/safety/generation.ts";
import { MotorGuard } from "../../robot/safety/guard.ts";
import { driveSettings } from "../../robot/safety/settings.ts";
import { Driver, Hub, LocalPad } from "./actors.ts";
import { ARM_SPECS, Arm } from "./arm.ts";
import { Body, Publisher } from "./autonomy-actors.ts";
import { Checker, SETTINGS } from "./checker.ts";
import { Lidar } from "./lidar.ts";
import { World } from "./network.ts";

const settings = driveSettings(SETTINGS);

/** The working process, which freezes, dies and restarts, and the supervisor, which does not. */
class Robot {
  steps = 0;
  run = 0;
  /** How often each kind of thing happened, to show that a run met them all. */
  readonly seen = {};
  readonly drivers = new Map();
  readonly body;
  /** Undefined on a robot that has none. */
  readonly arm;
  readonly #world;
  readonly #bug;
  readonly #checker = new Checker();
  readonly #guard = new MotorGuard(settings);
  readonly #disk = { run: 0, latchedBy: undefined, takeover: undefined };
  #core;
  #alarm;
  #wallOffsetMs = 1.8e12;
  #frozenUntil = 0;
  #backlog = [];

  constructor(world, bug, withArm) {
    this.#world = world;
    this.#bug = bug;
    this.body = new Body(world, this);
    this.arm = withArm ? new Arm(world, this, bug) : undefined;
    this.#start();
  }

  receive(event, truth) {
    if (this.#world.now < this.#frozenUntil) this.#backlog.push([event, truth]);
    else if (this.#core) this.#step(event, truth);
  }

  act() {
    const world = this.#world;
    if (world.onceIn(20)) this.#wallOffsetMs += world.between(-1e10, 1e10);
    if (this.#core && world.onceIn(60)) this.#die();
    if (world.onceIn(30)) this.#frozenUntil = world.now + world.pick([100, 320, 600, 1400]);
    if (world.now >= this.#frozenUntil) {
      for (const [event, truth] of this.#backlog.splice(0)) this.receive(event, truth);
      if (world.now % 10 === 0) this.receive({ kind: "tick" });
    }
    this.#toMotors(this.#bug.noGuard ? undefined : this.#guard.tick(world.now), "guard");
  }

  #start() {
    this.#bug.disk?.(this.#disk);
    this.#disk.run = nextRun(this.#disk.run, this.#world.now + this.#wallOffsetMs);
    const { run, latchedBy, takeover } = this.#disk;
    const streamSpecs = this.arm ? ARM_SPECS : [];
    const streams = ["head", ...streamSpecs.map(({ name }) => name)];
    this.#core = new SafetyCore({
      settings,
      streams,
      streamSpecs,
      generation: firstGeneration(run),
      latchedBy,
      takeover,
    });
    this.#bug.started?.(this.#core, this.#world.now);
    this.#checker.restart();
    this.run++;
  }

  #die() {
    this.#core = undefined;
    this.#backlog = [];
    this.arm?.bridgeDied();
    this.#toMotors(this.#guard.halt("bridge_ended"), "guard");
    this.#world.at(this.#world.now + this.#world.between(100, 1500), () => this.#start());
  }

  #step(event, truth) {
    const { now } = this.#world;
    const { before = (same) => same, after = (same) => same, show = (same) => same } = this.#bug;
    const effects = after(this.#core.step(before(event, this.#core, now), now));
    const shown = show(this.#core.state);
    this.#checker.step(++this.steps, now, event, truth, effects, shown);
    this.arm?.hear(event, effects);
    if (shown.alarm && shown.alarm.code !== this.#alarm) this.count(`alarm ${shown.alarm.code}`);
    this.#alarm = shown.alarm?.code;
    for (const effect of effects) {
      if (effect.kind === "output") this.#toMotors(this.#guard.pass(effect, now, now), "output");
      if (effect.kind === "beacon" && effect.beacon.limit) this.count(`assist ${effect.beacon.limit.assist}`);
      if (effect.kind === "latch") this.#disk.latchedBy = effect.by;
      if (effect.kind === "takeover")
        this.#disk.takeover = effect.takeover.handedBack ? undefined : effect.takeover;
      if (effect.kind === "judged" && effect.refused) this.count(`dropped ${effect.refused}`);
      if (effect.kind === "refused") this.count(`refused ${effect.cause.code}`);
      this.drivers.get((effect.to ?? effect.holder)?.name)?.hear(effect, this.steps);
      if (effect.kind === "cancel") this.count(`cancel ${effect.cause}`);
      if (effect.kind === "publish_refused") this.count(`unpublished ${effect.cause.code}`);
      this.body.hear(effect);
    }
    if (event.kind === "publish" && !effects.some(({ kind }) => kind === "publish_refused"))
      this.body.takeGoal(event.session);
  }

  #toMotors(output, by) {
    if (output) this.count(`${by} ${output.cause}`);
    this.#checker.motors(this.#world.now, output?.twist);
  }

  count(what) {
    this.seen[what] = (this.seen[what] ?? 0) + 1;
  }
}

/** Runs that many steps of the core. A violation throws, with the seed that repeats it. */
export function simulate(seed, steps, bug = {}, withArm = false) {
  const world = new World(seed);
  const robot = new Robot(world, bug, withArm);
  const hubs = [new Hub(world, robot), new Hub(world, robot)];
  for (const [index, name] of ["A", "B", "C", "D"].entries()) {
    robot.drivers.set(name, new Driver(name, hubs[index % 2], { careless: index >= 2 }));
  }
  const publishers = [new Publisher("A", hubs[0]), new Publisher("P", hubs[1])];
  const actors = [
    ...hubs,
    ...robot.drivers.values(),
    ...publishers,
    new LocalPad(world, robot),
    new Lidar(world, robot),
    robot.body,
    ...(robot.arm ? [robot.arm] : []),
    robot,
  ];
  try {
    while (robot.steps < steps) {
      world.advance();
      for (const actor of actors) actor.act();
    }
  } catch (cause) {
    throw new Error(`seed ${seed}, step ${robot.steps}: ${cause.message}`, { cause });
  }
  return robot.seen;
}
