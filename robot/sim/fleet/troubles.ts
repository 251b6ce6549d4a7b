/** What goes wrong in the demo fleet, and when. */
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Simulation } from "../simulator.ts";
import type { Patrol } from "./patrol.ts";

const STEP_MS = 10_000;
const LASTS_MS = 150_000;
const AGAIN_AFTER_MS = 300_000;

/** One robot of the fleet, as its trouble sees it. */
export interface Stage {
  signal: AbortSignal;
  /** A robot that was switched off comes back as another simulation. */
  now(): Simulation & { patrol: Patrol };
  switchOff(forMs: number): Promise<void>;
}

const pause = (ms: number, signal: AbortSignal): Promise<void> => sleep(ms, undefined, { signal });

type Trouble = (stage: Stage) => Promise<void>;

/** In the order in which they start, one every 10 s. */
const TROUBLES: Trouble[] = [
  async function stuck({ now, signal }) {
    now().patrol.hold();
    const { outcome } = now().robot.help.ask("Stuck: a pallet blocks the way, and I find no path round it");
    await Promise.race([outcome, once(signal, "abort")]);
    now().patrol.resume({ byPerson: true });
  },
  async function lowBattery({ now, signal }) {
    now().current().battery = 0.08;
    await pause(LASTS_MS, signal);
    now().current().battery = 0.95;
  },
  async function motorFault({ now, signal }) {
    now().patrol.hold();
    now().current().motorFault = "the left motor is at 96 °C";
    await pause(LASTS_MS, signal);
    now().current().motorFault = "";
    now().patrol.resume();
  },
  ({ switchOff }) => switchOff(LASTS_MS),
  async function latched({ now }) {
    now().robot.drive.emergencyStop("The bumper");
  },
];

/** Every second robot has one trouble, which comes back. It rejects when the signal aborts. */
export function troubleOf(index: number): Trouble | undefined {
  if (index % 2 === 0) return undefined;
  const turn = (index - 1) / 2;
  return async (stage) => {
    await pause((turn + 1) * STEP_MS, stage.signal);
    for (;;) {
      await TROUBLES[turn % TROUBLES.length]?.(stage);
      await pause(AGAIN_AFTER_MS, stage.signal);
    }
  };
}
