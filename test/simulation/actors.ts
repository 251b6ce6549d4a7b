/** The people and programs around the robot. Some are careless, and none is trusted. */
import { cause } from "../../protocol/drive/causes.ts";
import { Wire } from "./network.ts";

const NEUTRAL = { vx: 0, vy: 0, wz: 0 };

function anyTwist(world) {
  const axis = () => (world.random() < 0.01 ? Number.NaN : world.pick([0, 0, 0.4, -0.7, 5, -5]));
  return world.random() < 0.2 ? NEUTRAL : { vx: axis(), vy: axis(), wz: axis() };
}

/** A hub's link to the robot. When it breaks, the robot hears that each of its calls has gone. */
export class Hub {
  readonly calls = new Set();

  constructor(world, robot) {
    Object.assign(this, { world, robot, down: new Wire(world), up: new Wire(world) });
  }

  /** What is sent on one connection never arrives on the next. */
  tell(event, truth) {
    const { run } = this.robot;
    this.down.send(() => run === this.robot.run && this.robot.receive(event, truth));
  }

  act() {
    if (!this.world.onceIn(120)) return;
    for (const id of this.calls) this.tell({ kind: "gone", id, cause: cause("link_lost") });
    this.calls.clear();
  }
}

/** Takes the lease and steers, runs timed moves, and presses the stops. */
export class Driver {
  #calls = 0;
  #call;
  #moveId;
  #wish = NEUTRAL;
  #sequence = 0;
  #frameMs = 0;
  #frozenUntil = 0;
  #headUntil = 0;
  #creepUntil = 0;
  #camera = "front";
  #beacon;

  constructor(name, hub, { careless }) {
    const { world, robot } = hub;
    Object.assign(this, {
      name,
      hub,
      world,
      robot,
      careless,
      toSfu: new Wire(world),
      fromSfu: new Wire(world),
    });
  }

  act() {
    const { world, hub } = this;
    if (world.onceIn(this.#call ? 60 : 6)) this.#acquire();
    if (this.#call && world.onceIn(40)) this.#leave();
    if (this.#call && world.onceIn(10)) hub.tell({ kind: "hand_back", id: this.#call.id });
    if (world.onceIn(1.5)) this.#wish = anyTwist(world);
    if (world.onceIn(10)) this.#headUntil = world.now + world.between(0, 2000);
    if (world.onceIn(15)) this.#creepUntil = world.now + world.between(0, 2000);
    if (world.onceIn(2)) this.#camera = world.pick(["front", "rear"]);
    if (world.onceIn(15)) this.#frozenUntil = world.now + world.between(200, 2000);
    if (world.now > this.#frozenUntil) this.#frameMs = world.now - 80;
    if (world.onceIn(12)) this.#move();
    if (world.onceIn(45)) this.#stop(world.random() < 0.3);
    if (world.onceIn(6)) hub.tell({ kind: "reset", echoMs: world.now });
    if (world.now % 500 === 0 && this.#call) hub.tell({ kind: "heartbeat", id: this.#call.id });
    if (world.now % 200 === 0 && this.#moveId) hub.tell({ kind: "heartbeat", id: this.#moveId });
    if (world.now % 35 === 0 && this.#beacon) this.#steer();
  }

  /** An effect of the core that is addressed to one of this driver's calls. */
  hear(effect, step) {
    const { hub, world } = this;
    if (effect.kind === "beacon") {
      const take = () => {
        if (!(this.#beacon?.step > step)) this.#beacon = { ...effect.beacon, step, caller: effect.to };
      };
      this.fromSfu.cast(take);
      return hub.up.send(take);
    }
    if (effect.kind === "asked") {
      return hub.up.send(() =>
        hub.tell({ kind: "answer", id: effect.holder.id, give: world.random() < 0.5 }),
      );
    }
    if (effect.kind !== "ended" && effect.kind !== "refused") return;
    hub.up.send(() => {
      hub.calls.delete(effect.to.id);
      if (effect.to.id === this.#moveId) this.#moveId = undefined;
      if (effect.to === this.#call) this.#call = undefined;
      if (effect.to === this.#beacon?.caller && !this.careless) this.#beacon = undefined;
    });
  }

  #caller() {
    const { name } = this;
    const id = `${name}/${++this.#calls}`;
    this.hub.calls.add(id);
    return {
      id,
      sfu: `sfu ${name}`,
      session: name,
      principal: name,
      name,
      viewerId: "",
      maxSpeed: name === "B" ? 0.3 : undefined,
    };
  }

  #acquire() {
    const { world } = this;
    this.#call = { ...this.#caller(), person: world.random() < 0.7 };
    const contest = world.pick(["none", "none", "ask", "ask", "ask", "take"]);
    this.hub.tell({ kind: "acquire", caller: this.#call, blind: world.random() < 0.3, contest });
  }

  /** A killed page closes its call; a frozen one just falls silent. */
  #leave() {
    if (this.world.random() < 0.5)
      this.hub.tell({ kind: "gone", id: this.#call.id, cause: cause("released") });
    this.#call = undefined;
  }

  #steer() {
    const { world, robot, careless } = this;
    const { generation, epoch, clockMs, needsNeutral, step, caller } = this.#beacon;
    const twist = needsNeutral && !(careless && world.random() < 0.8) ? NEUTRAL : this.#wish;
    const head = world.now < this.#headUntil ? [{ stream: "head", values: [twist.vx] }] : [];
    const frameCaptureMs = this.#frameMs;
    for (const action of [{ twist }, ...head, ...(robot.arm?.actions() ?? [])]) {
      const command = {
        generation,
        epoch,
        echoMs: clockMs,
        sequence: ++this.#sequence,
        frameCaptureMs,
        camera: this.#camera,
        creep: world.now < this.#creepUntil,
        action,
      };
      const truth = { beaconStep: step };
      // An impostor knows all that the holder knows, but cannot choose the name that the SFU gives it.
      const from = world.random() < 0.02 ? "sfu impostor" : caller.sfu;
      if (careless && world.random() < 0.5)
        this.hub.tell({ kind: "command", from: caller.id, command }, truth);
      else this.toSfu.cast(() => robot.receive({ kind: "command", from, command }, truth));
    }
  }

  /** As the teleop service does it: first the robot's clock, then the move. */
  #move() {
    const { world, hub } = this;
    const askedMs = world.now;
    const move = {
      kind: "move",
      caller: this.#caller(),
      twist: anyTwist(world),
      durationMs: world.between(0, 5500),
    };
    const send = (echoMs) => {
      this.#moveId = move.caller.id;
      hub.tell({ ...move, echoMs, waitedMs: world.now - askedMs }, { askedMs });
    };
    hub.down.send(() => hub.up.send(send.bind(undefined, world.now)));
  }

  #stop(emergency) {
    const stop = { kind: "stop", by: this.name, principal: this.name, emergency };
    this.hub.tell(stop);
    this.toSfu.send(() => this.robot.receive(stop));
  }
}

/** A pad on the robot, which now and then goes out of range with its stick forward. */
export class LocalPad {
  #twist = NEUTRAL;
  #run;
  #heldUntil = 0;
  #silentUntil = 0;

  constructor(world, robot) {
    Object.assign(this, { world, robot });
  }

  act() {
    const { world } = this;
    // It is often held through a restart.
    const restarted = this.#run !== this.robot.run;
    this.#run = this.robot.run;
    if (world.onceIn(25) || (restarted && world.random() < 0.5))
      [this.#twist, this.#heldUntil] = [anyTwist(world), world.now + world.between(50, 4000)];
    if (world.onceIn(4)) this.#silentUntil = world.now + world.between(100, 1500);
    if (world.now % 50 !== 0 || world.now < this.#silentUntil) return;
    this.robot.receive({ kind: "local", twist: world.now < this.#heldUntil ? this.#twist : NEUTRAL });
  }
}
