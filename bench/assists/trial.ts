/** One drive of the simulator's base along a route, through a link and the safety core, on a simulated clock. */
import { ZERO } from "../../protocol/drive/twist.ts";
import { SIMULATED_DRIVE } from "../../robot/sim/drive.ts";
import { cellAt } from "../../robot/sim/map/grid.ts";
import { Body } from "../../robot/sim/motion/body.ts";
import { scanFrom } from "../../robot/sim/sensors.ts";
import { distance, ScriptedDriver } from "./driver.ts";
import { coreWithDriver } from "./robot.ts";

const STEP_MS = 10;
const FRAME = { everyMs: 30, packets: 5, encodeAndShowMs: 50 };
const DRIVER_REACTION_MS = 250;
const BASE_DELAY_MS = 50;
const LIDAR = { everyMs: 100, delayMs: 50, noiseM: 0.01 };
const ARRIVED_M = 0.4;

/** The stop rules alone. */
const UNASSISTED = { maxReverse: 0.8, fullSpeedDelayMs: 60_000 };

/** Ends at the route's end, at the first touch or after `limitMs`. `startMs` is where in the link's trace it begins. */
export function drive(
  { world, route, start, link, startMs = 0, boost = 1, manner, limitMs, random },
  assisted,
) {
  const body = new Body(world);
  body.putAt(start);
  const driver = new ScriptedDriver(route, boost, manner);
  const due = new Map();
  let now = startMs;
  const at = (ms, action) => {
    const slot = Math.max(now + STEP_MS, Math.ceil(ms / STEP_MS) * STEP_MS);
    due.set(slot, [...(due.get(slot) ?? []), action]);
  };
  const page = { beacon: undefined, beaconMs: 0, frameMs: undefined, noticed: undefined, blocked: false };
  let wheels = ZERO;
  let linkIdleMs = 0;

  const robot = coreWithDriver(
    { ...(assisted ? SIMULATED_DRIVE : UNASSISTED), boost },
    {
      now: () => now,
      blind: false,
      onEffect({ kind, twist, beacon }) {
        if (kind === "output") at(now + BASE_DELAY_MS, () => (wheels = twist));
        if (kind === "beacon") at(link.up(now), () => Object.assign(page, { beacon, beaconMs: now }));
      },
    },
  );

  function film() {
    const [frameMs, place] = [now, body.place];
    const arrivalMs = link.up(now, FRAME.packets);
    // Like the real sender, it skips frames while the link is behind.
    linkIdleMs = arrivalMs - 20;
    at(arrivalMs + FRAME.encodeAndShowMs, () => (page.frameMs = frameMs));
    at(arrivalMs + FRAME.encodeAndShowMs + DRIVER_REACTION_MS, () => (page.noticed = place));
  }

  function scan() {
    const reading = { ...scanFrom(world, body.place), captureMs: now };
    reading.ranges = reading.ranges.map((range) => range + (2 * random() - 1) * LIDAR.noiseM);
    at(now + LIDAR.delayMs, () => robot.readings.take(reading));
  }

  function steer() {
    const { beacon, beaconMs, frameMs, noticed } = page;
    const wish = driver.steer(noticed, beacon.limit?.assist === "obstacle" && beacon.limit.scale < 0.1, now);
    const twist = beacon.needsNeutral || now - beaconMs >= 300 ? ZERO : wish;
    const fields = { epoch: beacon.epoch, echoMs: beacon.clockMs, frameCaptureMs: frameMs };
    at(link.down(now), () => robot.command(twist, fields));
  }

  const result = (outcome) => ({ outcome, seconds: (now - startMs) / 1000, metres: body.odometerM });
  for (; now - startMs < limitMs; now += STEP_MS) {
    for (const action of due.get(now) ?? []) action();
    due.delete(now);
    robot.step({ kind: "tick" });
    if (now % 500 === 0) robot.heartbeat();
    if (now % 50 === 0) robot.step({ kind: "odometry", twist: body.measured });
    if (now % LIDAR.everyMs === 0 && assisted) scan();
    if (now % FRAME.everyMs === 0 && now >= linkIdleMs) film();
    if (now % 30 === 0 && page.beacon) steer();
    body.advance(wheels, STEP_MS / 1000);
    if (body.bumped || touches(world, body.place)) return result("collided");
    if (distance(body.place, route.at(-1)) < ARRIVED_M) return result("arrived");
  }
  return result("unfinished");
}

/** Exact, where the simulator's own test goes by whole cells. */
export function touches({ grid, solids, clearance, radiusM }, place) {
  const { resolution, width } = grid;
  if (clearance[cellAt(grid, place)] > 1.1 * radiusM + 2 * resolution) return false;
  const cells = (centre) => [-1, 1].map((side) => Math.floor((centre + side * radiusM) / resolution));
  const gap = (cell, centre) => Math.max(0, cell * resolution - centre, centre - (cell + 1) * resolution);
  const [[left, right], [bottom, top]] = [cells(place.x), cells(place.y)];
  for (let row = bottom; row <= top; row++)
    for (let column = left; column <= right; column++)
      if (solids[row * width + column] && Math.hypot(gap(column, place.x), gap(row, place.y)) < radiusM)
        return true;
  return false;
}
