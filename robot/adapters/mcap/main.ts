/** The working process of `reins replay`. */
import { reasonOf } from "../../../lib/rpc/redial.ts";
import { runWorker, startBridge } from "../../index.ts";
import { openRecording } from "./recording.ts";
import { replay } from "./replay.ts";

export interface ReplayConfig {
  id: string;
  path: string;
  speed: number;
}

await runWorker<ReplayConfig>(async ({ config: { id, path, speed }, placement, log, signal, defer }) => {
  const recording = await openRecording(path);
  defer(() => recording.close());
  const robot = await startBridge({ id, ...placement, pin: "everywhere", layout: "auto" });
  defer(() => robot.close());
  const damaged = replay(robot, recording, { speed, log, signal }).catch((error: unknown) => {
    throw new Error(`${path} is damaged: ${reasonOf(error)}`);
  });
  return { ...robot, closed: Promise.race([robot.closed, damaged]) };
});
