import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { DriveOptions, Placement, Robot } from "../../index.ts";
import { SIMULATED_DRIVE } from "../drive.ts";
import { siteOf } from "../gps.ts";
import type { World } from "../map/world.ts";
import { repeat } from "../repeat.ts";
import { loadWorld, type Simulation, type SimulatorConfig, simulate } from "../simulator.ts";
import { Patrol } from "./patrol.ts";
import { type Stage, troubleOf } from "./troubles.ts";

const PATROL_HZ = 1;

export interface FleetMember {
  config: SimulatorConfig;
  placement: Placement;
  /** Starts its black box. */
  record(robot: Robot): Promise<{ close(): Promise<void> }>;
}

export interface Fleet extends AsyncDisposable {
  /** Rejects when a robot has given up on its hub, or cannot start again. */
  failed: Promise<never>;
}

interface Running extends Simulation, AsyncDisposable {
  patrol: Patrol;
}

/** Starts simulated robots in this process, and resolves once a hub has them all. They patrol, and every second one has trouble. */
export async function startFleet(members: FleetMember[]): Promise<Fleet> {
  const world = await loadWorld(members[0]?.config ?? {});
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const failure = Promise.withResolvers<never>();
  failure.promise.catch(() => {});
  await using stack = new AsyncDisposableStack();
  const running: (Running | undefined)[] = [];
  const stages: Stage[] = [];
  let scripts: (Promise<void> | undefined)[] = [];
  stack.defer(async () => {
    life.abort();
    await Promise.allSettled(scripts);
    await Promise.all(running.map((member) => member?.[Symbol.asyncDispose]()));
  });

  for (const [index, member] of members.entries()) {
    const start = async (placement: Placement): Promise<Running> => {
      const started = await startMember({ ...member, placement }, world, index);
      started.robot.closed.catch(failure.reject);
      running[index] = started;
      return started;
    };
    let now = await start(member.placement);
    const stage: Stage = {
      signal: life.signal,
      now: () => now,
      async switchOff(forMs) {
        running[index] = undefined;
        await now[Symbol.asyncDispose]();
        await sleep(forMs, undefined, { signal: life.signal });
        now = await start({ ...member.placement, wait: true });
      },
    };
    stages.push(stage);
  }
  await Promise.all(running.map((member) => member?.robot.ready));
  const report = (error: Error): void => void (life.signal.aborted || failure.reject(error));
  scripts = stages.map((stage, index) => troubleOf(index)?.(stage).catch(report));
  const parts = stack.move();
  return { failed: failure.promise, [Symbol.asyncDispose]: () => parts.disposeAsync() };
}

async function startMember(
  { config, placement, record }: FleetMember,
  world: World,
  index: number,
): Promise<Running> {
  await using stack = new AsyncDisposableStack();
  const life = stack.adopt(new AbortController(), (controller) => controller.abort());
  let output: DriveOptions["write"] | undefined;
  const simulation = await simulate(
    {
      config: { ...config, site: siteOf(index) },
      placement,
      signal: life.signal,
      drive: { ...SIMULATED_DRIVE, write: (twist, cause) => void output?.(twist, cause) },
      onOutput(listener) {
        output = listener;
      },
      defer: (action) => stack.defer(action),
    },
    world,
  );
  stack.defer(() => life.abort());
  // The black box closes after the robot, so that it has the last stop.
  let box: { close(): Promise<void> } | undefined;
  stack.defer(() => box?.close());
  stack.defer(() => simulation.robot.close());
  box = await record(simulation.robot);
  const patrol = new Patrol(simulation, index);
  repeat(PATROL_HZ, life.signal, () => patrol.check(performance.now()));
  const parts = stack.move();
  return { ...simulation, patrol, [Symbol.asyncDispose]: () => parts.disposeAsync() };
}
