/** How long the guard takes on the event loop. */
import { ZERO } from "../../protocol/drive/twist.ts";
import { coreWithDriver } from "./robot.ts";

const BOX = [
  [0.3, 0.2],
  [-0.3, 0.2],
  [-0.3, -0.2],
  [0.3, -0.2],
];

/** Walls all round and near, so that no point can be left out as too far. */
const NEAR_WALLS = {
  angleMin: -Math.PI,
  angleIncrement: Math.PI / 1000,
  rangeMin: 0.05,
  rangeMax: 12,
  ranges: Float32Array.from({ length: 2000 }, (_, beam) => 0.8 + 0.05 * Math.sin(beam / 20)),
};

function guarded() {
  const clock = { ms: 0 };
  const robot = coreWithDriver(
    { footprint: BOX, obstacles: {} },
    { now: () => clock.ms, blind: true, onEffect() {} },
  );
  const send = (twist) => robot.command(twist, { epoch: robot.core.state.epoch, echoMs: clock.ms });
  send(ZERO);
  return { clock, robot, send };
}

/** Milliseconds to take a scan of 2,000 points, check the moving robot against it, and cap a turning command. */
export function scanTimes(rounds = 3000) {
  const { clock, robot, send } = guarded();
  return Array.from({ length: rounds }, () => {
    clock.ms += 33;
    robot.heartbeat();
    const startMs = performance.now();
    robot.readings.take(NEAR_WALLS);
    send({ vx: 0.8, vy: 0.1, wz: 0.7 });
    return performance.now() - startMs;
  }).slice(rounds / 10);
}

/** The length in milliseconds of each turn of the event loop while a cloud of a million points is read. */
export async function cloudTurns() {
  const { robot } = guarded();
  const points = Float32Array.from({ length: 3_000_000 }, (_, index) => 3 * Math.sin(index));
  const turns = [];
  let done = false;
  let lastMs = performance.now();
  void robot.readings.take({ points }).then(() => (done = true));
  while (!done) {
    await new Promise(setImmediate);
    turns.push(performance.now() - lastMs);
    lastMs = performance.now();
  }
  return turns;
}
