import { type ReactNode, useState } from "react";
import type { Hub } from "../../sdk/index.ts";
import { explain } from "../common/format.ts";

/** Stops every robot that the session reaches, which needs no open cockpit. `report` has the result for each. */
export function useStopAll(hub: Hub): { stopAll(emergency: boolean): void; report: ReactNode } {
  const [outcome, setOutcome] = useState<{ text: string; failures: string[] }>();

  const stopAll = async (emergency: boolean): Promise<void> => {
    setOutcome({ text: "Stop asked. Waiting for confirmation.", failures: [] });
    try {
      const results = await hub.stopAll({ emergency });
      const failures = results
        .filter(({ stopped }) => !stopped)
        .map(({ robot, error }) => `${robot}: ${error}`);
      const text = `${results.length - failures.length} of ${results.length} confirmed the stop.`;
      setOutcome({ text, failures: results.length > 0 ? failures : ["No robot is online."] });
    } catch (failure) {
      setOutcome({ text: "The stop was not confirmed.", failures: [explain(failure)] });
    }
  };

  const report = outcome && (
    <div role="status" className={outcome.failures.length > 0 ? "problem" : "note"}>
      {outcome.text}
      {outcome.failures.map((failure) => (
        <div key={failure}>{failure}</div>
      ))}
    </div>
  );
  return { stopAll, report };
}
