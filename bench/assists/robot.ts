import { ObstacleReadings } from "../../robot/bridge/drive/obstacles.ts";
import { SafetyCore } from "../../robot/safety/core.ts";
import { driveSettings } from "../../robot/safety/settings.ts";

const CALLER = { id: "driver", session: "driver", principal: "driver", name: "driver", viewerId: "" };

/** The real safety core and the real way in for scans, on the bench's clock, with one driver holding the lease. */
export function coreWithDriver(given, { now, blind, onEffect }) {
  const settings = driveSettings(given);
  const core = new SafetyCore({ settings, streams: [], generation: 0n, latchedBy: undefined });
  const step = (event) => {
    for (const effect of core.step(event, now())) onEffect(effect);
  };
  let sequence = 0;
  step({ kind: "acquire", caller: CALLER, blind, contest: "none" });
  return {
    core,
    step,
    readings: new ObstacleReadings(settings, now, step),
    heartbeat: () => step({ kind: "heartbeat", id: CALLER.id }),
    command: (twist, fields) =>
      step({
        kind: "command",
        from: CALLER.id,
        command: { generation: 1n, sequence: ++sequence, action: { twist }, ...fields },
      }),
  };
}
